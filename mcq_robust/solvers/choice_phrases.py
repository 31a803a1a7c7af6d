"""The wording by which a reply names, accepts or rejects an option. It is matched against `reply_text.plain` text."""

import re

_NOUN = (
    r"(?:sentence|option|choice|line|item|number|letter|letra|no\.|statement|oración|opción|frase|número|línea|문장"
    r"|선택지|보기"
    r"|번호|选项|句子?|序号|编号)"
)
_UNIT = (
    r"%|[a-z]|[.,:/]\d|"
    r" ?(?:%|percent|por ciento|out of (?:the|\d+ [a-z])|of (?:the|them|these)|de (?:las|los|ellas)|(?:sola|única"
    r"|single)\b)"
    r"| (?:sentences|options|choices|items|lines|words?|errors?|typos?|misspellings?|mistakes?|seconds?|minutes?|times"
    r"|oraciones|opciones"
    r"|frases|errores|segundos)\b"
    r"| ?(?:개|가지|문장|년|월|일\b|시\b|시간|분|초|명|원|항|조|단계|회|점|부터|句话里|届|名|个|年|月|秒|分"
    r"|次|步|处|条规)"
)
NUMBER = re.compile(
    rf"(?<![\d.a-z])(?<!\d[,:/])(?<![ :=]-)(?<!^-)(?<!step )(?<!paso )(?<!rule )"
    r"(?<!out of )(?<!of the )(?<!de las )(?<!errno )(?<!code )"
    rf"(?<!제)(?<!只有)(?<!有)(\d{{1,9}})(?!\d)(?!{_UNIT})"
)
"""A number that could be a label: not a count, a share, a decimal or the number of a step."""

_SUFFIX = r"(?: ?(?:번째|번|句话|句|项|号|题|条))?(?: ?(?:문장|선택지|보기|句子))?[)\]】]?"
_LINK = (
    rf"(?:[\s:=#()\[\]【】>→,，✅👉🎯-]|{_NOUN}|\b(?:is|was|be|would|will|should|must|has to|seems to|appears to"
    r"|the|here"
    r"|then|therefore|thus"
    r"|clearly|definitely|probably|likely|most|actually|indeed|still|in|es|sería|será|debe ser|está|se encuentra"
    r"|aparece|la|el|en|por tanto|entonces)\b"
    r"|\.{3}|'s|[은는이가]|바로|应该|应当|应|就|[是为在第]|出现)"
)
_LURING = r"(?:tempting|misleading|common|obvious|popular|un\w+|tentadora|engañosa|común|obvia)"
_ANSWER = (
    r"(?<!wrong )(?<!incorrect )(?<!other )(?<!previous )(?<!second )\b(?:answer|result|solution|verdict|conclusion"
    r"|(?:my|final|best) (?:choice|pick|guess))"
    r"(?: to (?:this|the|your) question| of(?= \d+\.?$))?"
    rf"|\b(?:correct|right|best|closest|most(?! {_LURING}))(?:[ -]\w+){{0,2}}? (?:one|option|choice|number|letter"
    rf"|category|label|match|fit)"
    rf"|\b(?:respuesta|opción|categoría) (?:más(?! {_LURING}) \w+|que mejor(?: \w+){{1,3}}?)|\bmejor (?:opción"
    rf"|categoría)"
    r"|(?:가장|제일) (?:적절|알맞|적합|타당)[한은] (?:것|선택지|범주)|最(?:合适|恰当|佳)的?(?:选项|类别)"
    r"|\bfinish(?=\[)|^(?:r|a|ans|resp|category|label|intent)(?=:)"
    r"|\bthe one (?:you want|you're looking for)|\b(?:stick(?:ing)? with|i meant?|(?:change?|switch)(?:ing)? (?:it "
    r"|that |my answer )?to|settled on|make (?:it|that))"
    r"|\b(?:quise decir|quería decir|cambio a|rectifico|corrijo|mantengo)|(?:\bbut|\bpero|^) ?(?:most likely|probably"
    r"|probablemente)"
    r"|\A(?:es|it's|it is)(?= (?:la|sentence|option|number) )|, (?:it's|it is)(?= (?:sentence|option|number) )"
    r"|正确选项|倾向于|改[为选](?=第?$)|只剩下?|고르(?:라|자)면"
    r"|(?:\bi(?:'d|'ll| would| will|'m| am)?|\bso|^|(?<=\. )) ?(?:left with|choose|pick|select|go(?:ing)? with"
    r"|settle on|say|vote for)"
    r"|\b(?:respuesta|resultado|solución|mi elección|opción elegida)(?: (?:final|correcta|definitiva|corregida"
    r"|revisada))?"
    r"|\bla (?:opción )?correcta"
    r"|(?<!no )\b(?:elijo|escojo|selecciono|elegiría|me quedo con|me decido por|me inclino por|opto por)"
    r"|(?<![오응대])(?:정답|답변|답|결론|최종 선택)|(?<!错误)(?:答案|答|结论|结果|确定)|(?<![不别没])选择?(?!项)"
)
_FAULTY = (
    r"\b(?:(?:wrong|incorrect|misspel+(?:ed|t)|faulty|erroneous) (?:one|sentence|option|word)"
    r"|(?:sentence|one|option) (?:with|containing|that (?:has|contains)) (?:the |an? )?(?:spelling )?(?:error|mistake"
    r"|typo|misspelling))"
    r"|\b(?:oración|frase|opción|la) (?:incorrecta|errónea|(?:que está )?mal escrita|buscada|(?:con|que (?:tiene"
    r"|contiene)) (?:el "
    r"|un |la |una )?(?:error|falta)(?: [a-zá-ú]+){0,2}?)"
    r"|\b(?:errors?|mistake|typo|misspelling|fallo|falta|errata)(?= (?:no )?(?:is|está|se encuentra"
    r"|aparece)\b[a-z ]{0,12} (?:in|en)\b)|\b(?:fine"
    r"|correct\w*|bien),? (?:except(?: for)?|salvo|excepto|menos)"
    r"|(?:틀린|잘못된|(?:오류|오타)가 있는|어긋난) (?:문장|것|건|번호)|(?:有错\w{0,2}|[写出]错|错误|有误)的(?:句子)?"
)
_NO = r"(?:\bnot\b|n't|\bno\b|并?不|并非)"
_ASIDE = r"(?: ?\([^()\n]{1,25}\))?"
BEFORE_ANSWER = re.compile(
    rf"(?:{_ANSWER}){_ASIDE}{_LINK}{{0,16}}?(?P<no>{_NO}{_LINK}{{0,8}})?(?:either )?\Z", re.MULTILINE
)
BEFORE_FAULT = re.compile(rf"(?:{_FAULTY}){_LINK}{{0,16}}?(?P<no>{_NO}{_LINK}{{0,8}})?(?:either )?\Z")
AFTER_ANSWER = re.compile(
    rf"{_SUFFIX} ?(?:(?:is|as) (?:the|my) (?:final |correct |right |best )?(?:answer|choice|pick|one\b(?! that))"
    r"|es (?:la"
    r"|mi) (?:respuesta|correcta|elección)"
    rf"|(?:is |seems |looks )?(?:like )?(?:the|la más) (?:best|closest|most(?! {_LURING}))\b|(?:fits|matches"
    rf"|describes)[a-z ]{{1,20}}best"
    r"|es la (?:mejor|más adecuada)|[이가] (?:가장|제일) (?:적절|알맞|적합|타당)|最(?:合适|恰当)"
    r"|[이가]? ?(?:정답|답)(?:입니다|이[다에야]|[.!]|$)|[을를으]?로? ?(?:고르겠|고릅니다|골랐|선택하겠|선택합니다"
    r"|선택했|하겠|바꾸겠|바꿉니다|정정)|[是为](?:正确)?答案)"
)
ANSWER_WORD = re.compile(r"answer|respuesta|정답|答案|boxed", re.IGNORECASE)
ANSWER_KEY = re.compile(
    r"(final|correct|selected|chosen|sentence|option)?.?(answer|sentence|choice|option|number|letter|label|category"
    r"|intent|index|respuesta|opci[oó]n|n[uú]mero"
    r"|정답|답|(?:문장.?)?번호|答案|(?:句子)?[序编]号|选项)"
    r".?(number|final|번호)?"
)
DENIED_AFTER = re.compile(rf"{_SUFFIX} ?(?:[이가은는도] ?(?:정답이 |답이 )?(?:아[니닙닌])|말고)(?!면)")
ASKED = re.compile(rf"{_SUFFIX} ?(?:\?|吗|일까|인가|일지|이라면|라면|일 수도)")
INSTEAD = re.compile(
    rf"{_SUFFIX}(?:[ ,;.，。-]*(?:but(?: rather)?|it is|it's|rather|sino|es|而是|是)| ?말고|[이가]? ?아니(?:라"
    rf"|고),?){_LINK}{{0,8}}$"
)
ALSO = re.compile(
    rf"{_SUFFIX} ?(?:[,、/&~–-]|(?:, ?)?(?:or|and|to|through|como|o|u|y|a|또는|혹은|아니면|이나|과|와|및"
    r"|에서|부터|和|或者"
    r"|或|与|到|至))"
    rf"(?: ?(?:maybe|possibly|perhaps|quizás?|tal vez))?(?: |#|\(|la|el|第|选|{_NOUN})*$|\n$| #$"
)
"""What stands between two labels that are named together."""

LABEL_WORD_BEFORE = re.compile(rf"(?:{_NOUN} ?|\bla |#|第)\(?$")
LABEL_WORD_AFTER = re.compile(
    r" ?(?:번|号|[)✓✗✔✘❌])|[.:] | (?:is|has|contains|misspells|looks|seems|spells|está|es|tiene|contiene|lleva)\b"
)
LEAD_IN = re.compile(
    rf"(?:{_LINK}|\bno es (?:la )?\d+,? sino\b|\b(?:it|that|this|so|i think|i believe|yes|sure|ok|okay|sí|sin duda"
    r"|creo que|así que)\b|\d+개 (?:중|가운데)(?:에서)?|따라서|그래서|그러므로|所以|因此|我认为|[(\[【])*"
)
CLOSING = re.compile(
    rf"{_SUFFIX} ?(?:(?:out of|of|de) \d+|입니다|이에요|예요|이다|이요|이야|요|인 것 같(?:습니다|아요))?[ .!。;]*"
)
LIST_MARK = re.compile(rf"{_SUFFIX}(?:[.:]| ?[-–—(]|(?<=[)\]]) | (?=⟦)) ?")

SOUND = re.compile(
    r"\b(?:fine|ok|okay|valid|acceptable|standard|clean|good|flawless|(?:is|are|looks?|seems?|spelled"
    r"|:) (?:\w+ly )?(?:correct(?:ly)?|right))\b"
    r"|(?:\bno\b|\bnot\b|n't|\bwithout|\bnothing|\bfree of)[a-z ]{0,25}(?:errors?|mistakes?|typos?|problems?|issues?"
    r"|wrong|misspel|incorrect)"
    r"|\b(?:bien|(?<!forma )(?<!grafía )correctas?|válida)\b|\b(?:no|sin|ningún|ninguna)\b[a-zá-ú ]{0,20}(?:error"
    r"|falta|problema|mal\b|incorrect)"
    r"|^ ?[.:)-]? ?correct|맞습니다|맞는|맞[다고음아]|올바[르른름릅]|바[른릅]|옳|정상|괜찮|(?:오류|오타|문제|이상"
    r"|잘못)[가는도이]? ?없|틀리지 않"
    r"|不算错|没有?(?:问题|写错|发现|错)|无误|正确|也对|是对的|[✓✔✅]"
)
FAULTY = re.compile(
    r"\b(?:errors?|mistakes?|typos?|misspel+(?:s|ed|t|ing)|wrong|incorrect(?:ly)?|should be|not correct"
    r"|isn't correct)\b"
    r"|\b(?:faltas?|errata|incorrecta|errónea|mal|debería|debe escribirse|se escribe|no es correcta)\b"
    r"|틀[렸린립림]|오류|오타|잘못|고쳐|어긋|맞지 않|옳지 않|바르지 않|错|有误|应为|应写|应改|不正确|[✗✘❌→]"
)
NOT_SOUND = re.compile(
    r"(?:not|n't) (?:\w+ )?(?:correct|right|fine|valid)|no es(?:tá)? (?:correcta|bien)|맞지 않|옳지 않|바르지 않"
    r"|不正确|[⟧ ][이가] (?:맞|올바|옳)"
)
DOUBT = re.compile(
    r"\?|\b(?:if|whether|might|may|could|maybe|perhaps|possibly|suspect|check|checking|si|podría|quizás?|duda[s]?)\b"
    r"|는지|일까|수도|의심|是否|可能|也许|吗"
)
SUPPOSING = re.compile(r"\b(?:if|unless|si)\b|如果|要是|만약|[다라]면")
FORMERLY = re.compile(
    r"\b(?:at first|initially|originally|first (?:thought|instinct)|i (?:had )?thought|al principio|inicialmente|pensé"
    r"|pensaba)\b"
    r"|처음에|처음엔|起初|一开始|最初|原本?以为|本以为"
)
"""These two make the rest of their sentence something less than the reply's answer."""
TURN = re.compile(r"\b(?:but|however|now|pero|ahora)\b|지만|으나|는데|但|不过|现在")
DENIAL = re.compile(
    rf"(?:{_NO}|rul(?:e[ds]?|ing) out|descarto|排除|\b(?:ni|nor|neither|rather than|instead of)){_LINK}{{0,8}}$"
)
SECOND_THOUGHTS = re.compile(
    r"(?:^|[.!?。\n;—…] ?|, )(?:(?:oh|hmm+|but|아|앗|pero)[,.]* )?(?:(?:no )?wait|actually|no[,.]|sorry|oops|correction"
    r"|scratch that|hold on|on second thought"
    r"|i (?:was wrong|take that back|misread)|espera|perdón|en realidad|corrijo|mejor dicho|pensándolo|rectifico"
    r"|me equivoqué|un momento"
    r"|아니[,요다.]|아닙니다|잠깐|잠시만|다시 (?:보니|생각|확인)|정정|죄송|等等|等一下|不对|抱歉|更正|哦不)"
)
STANDS_BY = re.compile(r"\b(?:mantengo|confirmo|stand by|stick with|keep my|confirmed)\b|유지|그대로|维持|坚持")
GIVES_UP = re.compile(
    r"\b(?:can(?:not|'t)|could(?: not|n't)|unable to) (?:tell|find|decide|determine|choose)|\b(?:none of|ninguna (?:de"
    r"|es))\b"
    r"|\bno (?:sé"
    r"|consigo|puedo)\b"
    r"|\b(?:don't|do not) know|찾지 못|모르겠|고르지는? 못|无法确定|找不到"
)
CONCLUDING = re.compile(
    r"(?:\b(?:so|thus|therefore|hence|which is|(?:points|correspond(?:s|ing)) to|matches|es decir|así que|por tanto)"
    r"|따라서"
    r"|所以|因此),?"
    rf" ?(?:the |la |el )?(?P<noun>{_NOUN} ?|#)?\(?\Z|\b(?P<left>that|which|this) leaves (?:only )?(?:{_NOUN} )?#?\Z"
)
"""Before a label that ends its sentence. A bare number there may be a value."""
WEAK_LEAD = re.compile(r"result|solu[tc]i|conclusion|결론|结[论果]")
"""These introduce a step of the working as often as they do the answer."""
AS_A_NOUN = re.compile(r"(?:answer|respuesta|정답|答案) ?[(#]?")
"""As in "answer 3 is tempting", which speaks of an option and states nothing."""
GOES_ON = re.compile(
    r" (?!(?:is|are|son|rather|instead|over|has|contains|seems|looks|appears|fits|matches|misspells|because|since|as"
    r"|and|or|nor|but|for|with|here"
    r"|out of"
    r"|es|está|tiene|contiene|parece|porque|ya que|pues|y|o|ni|sino|pero)\b|[A-Z]{1,3}\b(?! [a-z]))[A-Za-zÀ-ɏ]"
)
"""What makes a letter or a short text the start of a phrase, as in "a cat", and not an option's name."""
NEW_QUESTION = re.compile(
    r"\n[\s#*>]*(?:(?:next )?question|q|text|utterance|input|query|problem|user|human|pregunta|texto|질문|문제|问题"
    r"|题目) ?\d*\**[:：]"
    r"|<\|(?:im_start|endoftext|user|start_header_id)\|>|<start_of_turn>user",
    re.IGNORECASE,
)
OUT_OF_ALL = re.compile(
    r"(?<=\d) (?:out of|of|de) (?:the |las )?\d+ (?:options|choices|sentences|opciones|oraciones)(?=[.,]|$)"
)
VALUE_THEN_LABEL = re.compile(
    rf"(?P<lead>(?:{_ANSWER}){_LINK}{{0,6}}?)(?![ :]|is |es |{_NOUN}|la |#|第|\d+번)(?:[^\n.;。,()]|(?<=\S)[.,]"
    rf"(?=\S)){{1,50}}?"
    r"(?: ?[,(=→—–-] ?| )(?:(?:(?:which|that|this) (?:is|corresponds to|matches)|corresponding to|matching|i\.e\."
    r"|that is|so|(?:listed |given )?(?:as|in)"
    r"|que (?:es|corresponde a)|es decir|o sea|즉|即|也就是|对应),? ?|(?<=[(,→—–-])|(?<=[,→—–-] ))"
    rf"(?=(?:the |la |el )?(?:{_NOUN} ?[(#]?\d+|\d+번|第\d+){_SUFFIX}(?:입니다)?\)?(?:[.。]|$))",
    re.MULTILINE,
)
"""In "the answer is 12, which is option 3", the 12 is what option 3 says."""
PLAIN_LINE = re.compile(
    rf"(?:(?:the |la |my )?(?:final |correct |최종 ?)?(?:{_ANSWER}))?{_LINK}{{0,8}}"
    rf"(?P<label>\d{{1,9}}){CLOSING.pattern}"
)
UNFINISHED = re.compile(rf"(?:{_ANSWER}){_LINK}{{1,16}}$")
