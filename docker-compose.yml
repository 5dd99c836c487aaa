# docker compose up                 a CPU server, its director, and the bundled agent; the log prints a link
# docker compose up server-gpu      the duplex actor with Parakeet, and vLLM; see docs/deployment.md
name: steerableplex

x-service: &service
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-gpu: &gpu
  resources:
    reservations:
      devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

x-server-settings: &server-settings
  STEERABLEPLEX_HOST: 0.0.0.0
  STEERABLEPLEX_DIRECTOR: external
  STEERABLEPLEX_INTERNAL_HOST: 0.0.0.0
  STEERABLEPLEX_INTERNAL_PORT: "8001"
  STEERABLEPLEX_TOKEN_DIR: /tokens
  STEERABLEPLEX_OUT: /calls
  STEERABLEPLEX_ALLOW_AGENT: agent:8765
  STEERABLEPLEX_LOG_FORMAT: json

x-llm-settings: &llm-settings
  STEERABLEPLEX_LLM_URL: http://llm:8002/v1
  STEERABLEPLEX_LLM_MODEL: &llm-model ${LLM_MODEL:-Qwen/Qwen2.5-7B-Instruct}

x-patience: &patience
  interval: 10s
  timeout: 5s
  start_period: 30m

x-director-health: &director-health
  <<: *patience
  test: [CMD, python, -c, "import os, sys, time; sys.exit(time.time() - os.path.getmtime('/tmp/heartbeat') > 30)"]

services:
  server:
    <<: *service
    command: [serve, --port, "8000"]
    environment: *server-settings
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["models:/models", "calls:/calls", "tokens:/tokens"]
    # Longer than --drain-seconds, with time to score the last calls.
    stop_grace_period: 150s
    # Compose stops services in reverse, so the director and the agent stay while the server drains.
    depends_on: [director, agent]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]

  director:
    <<: *service
    command: [director, --server, "http://server:8001", --heartbeat-file, /tmp/heartbeat]
    environment:
      STEERABLEPLEX_TOKEN_DIR: /tokens
      STEERABLEPLEX_LOG_FORMAT: json
    volumes: ["tokens:/tokens"]
    healthcheck: *director-health

  agent:
    <<: *service
    command: [agent, --host, 0.0.0.0, --port, "8765"]
    volumes: ["models:/models"]
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8765/healthz')"]

  server-gpu:
    <<: *service
    profiles: [gpu]
    build:
      context: .
      args: {EXTRAS: "[duplex,parakeet]"}
    command: [serve, --port, "8010", --asr, parakeet, --max-calls, "32"]
    environment:
      <<: [*server-settings, *llm-settings]
      STEERABLEPLEX_MODEL: ${DUPLEX_MODEL:-nvidia/personaplex-7b-v1}
      HF_TOKEN: ${HF_TOKEN:-}
    ports: ["127.0.0.1:8010:8010"]
    volumes: ["models:/models", "calls:/calls", "tokens:/tokens"]
    stop_grace_period: 150s
    deploy: *gpu
    depends_on:
      director-gpu: {condition: service_started}
      agent: {condition: service_started}
      # The actor's cache takes whatever memory is left, so the LLM must have taken its share.
      llm: {condition: service_healthy}
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8010/readyz')"]

  director-gpu:
    <<: *service
    profiles: [gpu]
    command: [director, --server, "http://server-gpu:8001", --heartbeat-file, /tmp/heartbeat]
    environment:
      <<: *llm-settings
      STEERABLEPLEX_TOKEN_DIR: /tokens
      STEERABLEPLEX_LOG_FORMAT: json
    volumes: ["tokens:/tokens"]
    depends_on: [llm]
    healthcheck: *director-health

  llm:
    image: vllm/vllm-openai:v0.11.0
    profiles: [gpu]
    user: "10001"
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    command: [--model, *llm-model, --port, "8002", --gpu-memory-utilization, "0.28", --max-model-len, "8192"]
    environment:
      HF_HOME: /models
      HF_TOKEN: ${HF_TOKEN:-}
      HOME: /tmp
      USER: caller
      VLLM_NO_USAGE_STATS: "1"
    volumes: ["models:/models"]
    shm_size: 2g
    deploy: *gpu
    # Our image mounts the volume first, which gives it to this user.
    depends_on: [agent]
    healthcheck:
      <<: *patience
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8002/health')"]

volumes:
  models:
  calls:
  tokens:
