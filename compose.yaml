# A nightly build of data/videos, Prefect to watch it, pages to see it, and vLLM to answer.
# See docs/install.md. The ports are open to this machine only, and no other web page may call them.
services:
  prefect:
    build: .
    entrypoint: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      DO_NOT_TRACK: "1"
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      PREFECT_SERVER_API_AUTH_STRING: &password ${PREFECT_API_AUTH_STRING:?Set it to USER:PASSWORD, as docs/install.md shows}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/prefect-ui
    ports: ["127.0.0.1:4200:4200"]
    volumes: ["prefect:/home/crossgate/.prefect"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')
      interval: 10s
      start_period: 2m
    restart: unless-stopped

  crossgate:
    build: .
    command: [schedule, videos, --cron, "0 2 * * *"]
    environment:
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: *password
      HF_TOKEN:
      VLLM_API_KEY:
    volumes: &data
      - models:/home/crossgate/.cache
      # Made by Docker, the folder would belong to root.
      - { type: bind, source: ./data, target: /data, bind: { create_host_path: false } }
    depends_on:
      prefect: { condition: service_healthy }
    init: true
    restart: unless-stopped

  serve:
    build: .
    command: [serve, --host, 0.0.0.0, --port, "8765", --allow-host, serve]
    environment:
      CROSSGATE_TOKEN:
    ports: ["127.0.0.1:8765:8765"]
    volumes: *data
    init: true
    restart: unless-stopped

  vllm:
    image: vllm/vllm-openai:v0.35.0
    entrypoint: [vllm, serve]
    command:
      - Qwen/Qwen3-VL-32B-Thinking-FP8
      - --max-model-len=65536
      - --reasoning-parser=qwen3
      - --allowed-origins=[]
    environment:
      VLLM_NO_USAGE_STATS: "1"
      HF_TOKEN:
      VLLM_API_KEY:
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["vllm:/root/.cache"]
    shm_size: 16gb
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
    restart: unless-stopped

volumes:
  models:
  prefect:
  vllm:
