"""The floor: a loop that reads a frame and writes its bytes back."""

import sys

source, sink = sys.stdin.buffer, sys.stdout.buffer
while header := source.readline():
    source.readline()
    sink.write(header + b"\r\n")
    sink.write(source.read(int(header[len(b"Content-Length:") :])))
    sink.flush()
