# Any image with Node.js will do.
ARG BASE=node:22-slim
FROM ${BASE}
LABEL elevators.protocol=lines
WORKDIR /bot
COPY --chown=65534:65534 . .
USER 65534:65534
ENTRYPOINT ["node", "bot.js"]
