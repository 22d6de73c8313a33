"""An editor's capabilities, read from its JSON, which may hold values from a later LSP."""

from ...core.syntax.values import Json, value_at

_FIRST_SYMBOL_KINDS = _FIRST_COMPLETION_KINDS = range(1, 19)


class Capabilities:
    """A feature that it declares has only the options that it lists. One that it leaves out has them all."""

    def __init__(self, declared: Json) -> None:
        self._declared = declared
        formats = self._list("textDocument", "hover", "contentFormat")
        preferred = next((kind for kind in formats if kind in ("markdown", "plaintext")), None)
        self.markdown = preferred == "markdown" or self._is_silent_on("hover")
        self.nested_symbols = self._has("documentSymbol", "hierarchicalDocumentSymbolSupport")
        self.action_literals = self._has("codeAction", "codeActionLiteralSupport")
        self.applies_edits = bool(self._at("workspace", "applyEdit"))
        self.refreshes_lenses = bool(self._at("workspace", "codeLens", "refreshSupport"))
        edits = ("workspace", "workspaceEdit")
        self.creates_files = (self._is_silent_on("codeAction") and self._at(*edits) is None) or (
            "create" in self._list(*edits, "resourceOperations") and self._at(*edits, "documentChanges") is not False
        )

    def has_symbol_kind(self, kind: int) -> bool:
        kinds = self._list("textDocument", "documentSymbol", "symbolKind", "valueSet") or _FIRST_SYMBOL_KINDS
        return kind in kinds or self._is_silent_on("documentSymbol")

    def has_completion_kind(self, kind: int) -> bool:
        return kind in (
            self._list("textDocument", "completion", "completionItemKind", "valueSet") or _FIRST_COMPLETION_KINDS
        )

    def _at(self, *keys: str) -> Json:
        return value_at(self._declared, keys)

    def _list(self, *keys: str) -> list[Json]:
        return found if isinstance(found := self._at(*keys), list) else []

    def _is_silent_on(self, feature: str) -> bool:
        return self._at("textDocument", feature) is None

    def _has(self, feature: str, option: str) -> bool:
        return self._at("textDocument", feature, option) not in (None, False) or self._is_silent_on(feature)
