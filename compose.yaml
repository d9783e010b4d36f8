# One node. Start it with `docker compose up --detach`.
services:
  serenebot:
    image: localhost/serenebot
    build:
      context: .
      dockerfile: Containerfile
    environment:
      # Publishers see "NAME/1.0 (+URL)". Give your own, here or in a file named .env.
      SERENEBOT_BOT_NAME: ${SERENEBOT_BOT_NAME:-}
      SERENEBOT_BOT_URL: ${SERENEBOT_BOT_URL:-}
    ports:
      # The API speaks plain HTTP, so only this machine gets to it.
      - 127.0.0.1:8201:8201
    volumes:
      - data:/serenebot-data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges"]
    restart: unless-stopped
    stop_grace_period: 2m

volumes:
  data:
