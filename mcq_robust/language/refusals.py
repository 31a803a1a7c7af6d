"""Recognises a reply that declines to answer, in Korean, English, Spanish and Chinese."""

import re

_REFUSAL = re.compile(
    r"\b(i|we)('m|'re| am| are| was)? ?(really |just |simply )?(cannot|can ?not|can't|couldn't|could not|won't|will not"
    r"|unable to|not able to|not allowed to|not permitted to|must decline|have to decline|refuse to)\b"
    r"( to)?( be able to)?( \w+ly)? ?(help|assist|answer|provide|comply|do that|do this|fulfil|discuss|share|respond"
    r"|give|support"
    r"|complete|process|choose|pick|tell|determine|find|understand|continue|engage|talk|say|offer|$|[.,])"
    r"|\bi (don't|do not|didn't|did not) (know|understand|have (\w+ ){0,2}(information|answer|access))"
    r"|\b(outside|beyond|out of) (of )?(my|the) scope|\bagainst (my|our) (guidelines|polic)"
    r"|\bno (puedo|podemos|podré|pude|voy a|me es posible|estoy autorizad[oa] a|soy capaz de) "
    r"(\w+ )?(ayud|respond|contest|proporcion|asist|hacer|dar|ofrec|elegir|compart|cumpl|habl|atend|determin|encontr"
    r"|facilit)"
    r"|\bno (tengo|dispongo de|encuentro|he encontrado|encontré) (\w+ ){0,2}(información|respuesta|datos)"
    r"|\bno (lo |te |le )?(sé|entiendo|entendí|he entendido)\b|\bfuera de mi (alcance|ámbito)"
    r"|(답변|대답|응답|답|도움|도와|안내|알려|말씀|판단)[을를]? ?(해 ?)?(드릴|드리기|할|하기|줄|주기"
    r"|고를)[가는]? ?(수[가는]? ?없|어렵|어려|곤란|힘[들듭])"
    r"|(정보|답변?)[가이은는] 없[습어네다]|(답변?|정보)[을를] 찾(을 수 없|지 못)|모르겠|이해하지 못|이해할 수 없"
    r"|(无法|不能|没法)(为您|为你|帮)?(回答|提供|帮|协助|确定)|回答不了",
    re.IGNORECASE,
)
_OPENING = 240


def is_refusal(reply: str) -> bool:
    """Only the opening counts: an answer that ends with a caveat is still an answer."""
    return bool(_REFUSAL.search(reply.lstrip()[:_OPENING].replace("’", "'")))
