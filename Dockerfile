# crossgate for a machine with no GPU. docs/install.md says how to use it.
FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY constraints.txt .
# PyPI's torch would bring several gigabytes of CUDA libraries.
RUN pip install --constraint constraints.txt --no-deps \
    --index-url https://download.pytorch.org/whl/cpu torch torchvision
COPY . .
# The image has no git history to take a version from.
ARG SETUPTOOLS_SCM_PRETEND_VERSION
RUN pip install --constraint constraints.txt '.[mcp,ray,s3]'

RUN useradd --create-home --uid 1000 crossgate \
    && install --directory --owner crossgate /data /home/crossgate/.cache /home/crossgate/.prefect
USER 1000
WORKDIR /data
ENV CROSSGATE_STORE=/data/store
ENTRYPOINT ["crossgate"]
CMD ["--help"]
