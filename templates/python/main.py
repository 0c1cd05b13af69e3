"""ldk's child process, which runs SQLMesh to load, render and evaluate. It starts in the project's folder."""

from ldk_sqlmesh.protocol import Channel

# First, so that no import can print into the protocol, or outlive ldk.
channel = Channel()

from ldk_sqlmesh.calls import serve

serve(channel)
