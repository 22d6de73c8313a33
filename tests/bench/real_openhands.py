"""OpenHands' default agent on one task. It is run by the Python that has its SDK."""

import os
import sys

from openhands.sdk import LLM, Conversation
from openhands.tools.preset.default import get_default_agent

llm = LLM(model="openai/local", base_url=os.environ["OPENAI_BASE_URL"], api_key="none")
conversation = Conversation(agent=get_default_agent(llm, cli_mode=True), workspace=os.getcwd())
conversation.send_message(sys.argv[1])
conversation.run()
conversation.close()
