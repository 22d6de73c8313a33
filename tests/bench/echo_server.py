"""The baseline: a stock pygls server that only echoes."""

from pygls.lsp.server import LanguageServer

server = LanguageServer("echo", "1")


@server.feature("repair/toolCall")
def echo(params):
    return {"status": "clean", "name": params.name, "arguments": params.arguments}


server.start_io()
