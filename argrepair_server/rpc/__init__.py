"""JSON-RPC: framing, connections and the repair/* methods."""
