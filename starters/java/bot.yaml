protocol: lines
command: java @jvm.options -cp build Bot
build: make
