FROM python:3.11.11-slim-bookworm

# The GPU image: --build-arg EXTRAS='[duplex,parakeet]'. Triton compiles its launcher with gcc at run time.
ARG EXTRAS=""
# hadolint ignore=DL3008
RUN if [ -n "$EXTRAS" ]; then \
      apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*; \
    fi

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir uv==0.14.0 \
    && uv pip install --system --no-cache --compile-bytecode --constraint constraints.txt ".${EXTRAS}" \
    && useradd --create-home --uid 10001 caller \
    && install --directory --owner caller --mode 0700 /models /calls /tokens

USER 10001
WORKDIR /home/caller
# For an image that needs no network, build on this one:
#   RUN steerableplex download
#   ENV HF_HUB_OFFLINE=1
ENV HF_HOME=/models PYTHONUNBUFFERED=1
ENTRYPOINT ["steerableplex"]
