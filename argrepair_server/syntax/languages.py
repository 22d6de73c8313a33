"""Words outside English that hold a call back, as parts of patterns that ignore case.

They cover Chinese, Japanese, Korean, Russian, German, French, Spanish, Portuguese and Italian. The first three
have no word boundaries to match on.
"""

_FOR_EXAMPLE = (
    r"例如|比如|示例|範例|举例|舉例|例えば|たとえば|예를 들(?:어|면)|예시"
    r"|\b(?:например|пример|zum beispiel|ein beispiel|(?:par|un) exemple|(?:por|un) ejemplo|(?:por|um) exemplo"
    r"|(?:ad|per|un) esempio)\b"
)
_DO_NOT_RUN = (
    r"(?:不要|[请請切]勿|禁止)(?:运行|運行|执行|執行|调用|調用|呼叫|发送)"
    r"|(?:実行し|呼び出さ|送信し)ないで|(?:실행|호출)하지 ?마"
    r"|\b(?:не (?:запуска|выполня|вызыва)|nicht (?:ausführen|aufrufen|senden)"
    r"|n(?:e |['’])(?:exécute|lance|appele)z? (?:pas|jamais)|ne pas (?:exécuter|lancer|appeler)"
    r"|no (?:ejecut|llam)(?:es|ar|e)\b|não (?:execut|cham)(?:ar|e)\b|non (?:eseguire|chiamare))"
)
_NOT_OR_EXCEPT = (
    r"不要|不能|不会|不會|不应|不應|[请請切]勿|禁止|除了|除外|排除|保留|跳过|跳過|忽略|但是|省略"
    r"|ないで|以外|除く|除いて|ただし|하지 ?[마않]|제외"
    r"|\b(?:не|нельзя|никогда|кроме|без|nicht|niemals|keine?[nmrs]?|außer|ohne|pas|jamais|sauf"
    r"|nunca|excepto|não|exceto|tranne|eccetto|senza)\b"
)

NOT_A_CALL = rf"(?:{_FOR_EXAMPLE})\s?[:：,，]\Z|(?:{_DO_NOT_RUN})[^.。,，:：]{{0,24}}+[:：]\Z"
"""The end of a sentence that leads to a call which is not meant. Narrow, since a wrong match loses the call."""
DOUBT = f"{_FOR_EXAMPLE}|{_DO_NOT_RUN}|{_NOT_OR_EXCEPT}"
"""In a comment or a lead-in among the arguments. Broad, since a wrong match only costs a retry."""
