# From the checkout's root:
#
#   docker build -f cluster/Dockerfile -t scibrief:cpu .
#   docker build -f cluster/Dockerfile -t scibrief:cuda --build-arg DEVICE=cuda .
#
# Both have the same Python and the same Ray, so one cluster can mix them.

ARG DEVICE=cpu

FROM python:3.11-slim-bookworm AS base
# The decoding kernels and DeepSpeed compile when they first run. KubeRay's probes call wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ procps wget \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv \
    && useradd --create-home --uid 1000 scibrief
ENV UV_SYSTEM_PYTHON=1 UV_NO_CACHE=1 UV_COMPILE_BYTECODE=1 \
    HF_HOME=/home/scibrief/.cache/huggingface HF_HUB_DISABLE_TELEMETRY=1 RAY_USAGE_STATS_ENABLED=0
WORKDIR /home/scibrief

FROM base AS cpu
ENV TORCH_BACKEND=cpu

FROM base AS cuda
# torch brings the CUDA libraries, but DeepSpeed also wants the compiler.
COPY --from=nvidia/cuda:13.0.0-devel-ubuntu22.04 /usr/local/cuda-13.0 /usr/local/cuda
ENV TORCH_BACKEND=cu130 CUDA_HOME=/usr/local/cuda \
    PATH=/usr/local/nvidia/bin:$PATH LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM ${DEVICE}
RUN --mount=target=/checkout \
    uv pip install --torch-backend "$TORCH_BACKEND" --constraint /checkout/constraints.txt "/checkout[train]"
USER 1000
RUN --mount=target=/checkout python /checkout/cluster/gather_models.py
EXPOSE 8000
CMD ["scibrief", "serve", "--host", "0.0.0.0"]
