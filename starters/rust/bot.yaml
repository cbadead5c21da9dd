protocol: grpc
command: build/bot
build: make
