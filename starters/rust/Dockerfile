# Run `make` first: it writes dist/bot, a static binary that needs nothing else in the image.
FROM scratch
COPY dist/bot /bot
USER 65534:65534
ENTRYPOINT ["/bot"]
