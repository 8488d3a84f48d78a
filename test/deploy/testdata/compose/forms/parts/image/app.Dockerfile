FROM shc-test/app:1 AS app
ARG WORD PYTHON
ENV WORD=$WORD PYTHON=$PYTHON
CMD ["testapp"]

FROM app
ENV WORD=past-the-target
