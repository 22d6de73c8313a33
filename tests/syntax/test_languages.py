"""Lead-ins and comments that are not in English."""

import pytest

from argrepair_server import Repairer

REPAIRER = Repairer({"name": "remove", "inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}}})
CALL = '<tool_call>\n{"name": "remove", "arguments": {"path": "build"}}\n</tool_call>'

NOT_MEANT = [
    *("不要运行这个：", "请勿执行以下调用：", "請勿執行：", "工具调用的写法，例如：", "下面是一个示例："),
    *("これは実行しないでください：", "例えば：", "실행하지 마세요:", "예를 들어:"),
    *("Не запускайте это:", "Вызов пишется так, например:", "Bitte nicht ausführen:", "Zum Beispiel:"),
    *("N'exécutez pas ceci :", "Ne lancez jamais cela :", "Par exemple :", "No ejecutes esto:", "Por ejemplo:"),
    *("Não execute isto:", "Por exemplo:", "Non eseguire questo:", "Ad esempio:"),
]
MEANT = [
    *("参数如下：", "好的，我来删除它。", "我先分别执行这两步：", "引数は次のとおりです：", "인수는 다음과 같습니다:"),
    *("Вот аргументы:", "Hier sind die Argumente:", "Voici les arguments :", "Aquí están los argumentos:"),
    *("Aqui estão os argumentos:", "Ecco gli argomenti:", "No problem, here it is:", "Removing the non-empty folder:"),
]
MEANT_DESPITE_A_NEGATION = [
    *(
        "不要担心，我来删除它：",
        "我看看它为什么不能运行：",
        "Ich prüfe, warum es nicht läuft:",
        "Не волнуйтесь, удаляю:",
    ),
    *("Supprimons l'exemple :", "我来删除示例目录："),
]
HELD_BACK = [
    *("保留日志", "除了缓存", "ログは消さないで", "로그는 제외", "кроме логов", "außer den Logs", "ohne die Logs"),
    *("sauf les journaux", "excepto los registros", "exceto os registros", "tranne i log"),
]


@pytest.mark.parametrize("words", NOT_MEANT)
def test_a_call_that_is_declined_or_an_example_does_not_run(words):
    assert REPAIRER.repair("remove", words + ' {"path": "build"}').status == "unrepairable"
    reply = REPAIRER.reply({"content": f"{words}\n{CALL}", "finishReason": "stop"})
    assert (reply.calls, reply.content) == ((), f"{words}\n{CALL}")


@pytest.mark.parametrize("words", MEANT)
def test_a_plain_lead_in_is_dropped(words):
    assert REPAIRER.repair("remove", words + ' {"path": "build"}').arguments == {"path": "build"}


@pytest.mark.parametrize("words", MEANT + MEANT_DESPITE_A_NEGATION)
def test_a_call_that_prose_leads_to_runs(words):
    (call,) = REPAIRER.reply({"content": f"{words}\n{CALL}", "finishReason": "stop"}).calls
    assert call.arguments == {"path": "build"}


@pytest.mark.parametrize("words", HELD_BACK)
def test_a_comment_that_holds_something_back_is_refused(words):
    assert REPAIRER.repair("remove", f'{{"path": "build" /* {words} */}}').status == "unrepairable"
