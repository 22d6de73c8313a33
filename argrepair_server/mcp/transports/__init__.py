"""How messages travel: `stdio` and `listen` face the client, `child` and `remote` the server."""
