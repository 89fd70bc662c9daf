# The image for cibuildwheel. The manylinux images lack oneTBB, Highway, matio and Spectra, so this is
# the Debian that `make wheel` runs on. From the project's root:
#   docker build -t viewfold-builder -f packaging/Dockerfile scripts && cibuildwheel
FROM python:3.12-bookworm
COPY install-packages /tmp/
RUN /tmp/install-packages build wheel
# cibuildwheel builds with the first of these, and copies files with the second.
RUN python -m venv /opt/python/cp312-cp312 && python -m venv /opt/python/cp39-cp39 \
 && /opt/python/cp312-cp312/bin/pip install build virtualenv
