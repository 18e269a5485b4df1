"""Tells, from its words alone, a message that names no subject and only hopes that something will fall out."""

import re

from orsim.parts import parts
from orsim.words import terms

# Words that could be said of any project.
_VAGUE = terms(
    """constraint rule restriction requirement limit limitation condition policy regulation assumption hard soft
    business operational operating practical special specific important key main general additional further remaining
    hidden implicit unwritten unstated undocumented unusual missing missed overlooked forgotten besides beyond apart
    know aware consider consideration mind keep take need want tell told list give describe explain state mention
    written brief data file plan planning solution schedule problem task project model feasible infeasible feasibility
    valid invalid acceptable satisfy respect follow obey meet apply exist full complete already far still haven aren
    isn hasn didn like make sure exactly overall go continue say said elaborate repeat clarify mean strict always
    everything something thing detail fact information relevant matter share ask question discuss answer thanks thank
    ok okay really actually possible anyone kind sort type way enumerate summarise summarize summary provide walk next
    finalise finalize submit given got get ought affect involved particular etc ones exception caveat catch gotcha
    pitfall surprise side extra real point think help useful code flag field column meaning interpret rate fee price
    charge duration figure value number amount parameter variable threshold coefficient factor dependency component
    term total part element aspect topic subject issue risk quirk trap trick nuance subtlety overview comprehensive
    picture context background knowledge understand understanding insight advice tip guidance practice reality world
    ground implement implementable reject rejected refuse accept wrong mistake error unhappy people company
    organisation organization process procedure standard usual typical normal common different change ever never must
    allow allowed permit forbid forbidden prohibit unknown secret reveal disclose undisclosed obvious subtle minor
    major critical essential necessary relate related concern regard whatever somebody someone nothing happen cause
    reason consultant client planner expert experience experienced colleague grateful appreciate hello hi great good
    check verify validate ensure include add assume use handle look see read find watch item entity input document
    specification scope secondary among many several various last final"""
)
_VAGUE_PHRASES = re.compile(
    r"into account|account for|\bcovered\b|"
    "约束|规则|规定|规矩|限制|要求|条件|假设|政策|硬性|软性|业务|特殊|特别|具体|重要|关键|主要|额外|其他|其它|其余|别的|剩下|隐藏|隐含"
    "|遗漏|漏掉|忽略|知道|了解|注意|考虑|告诉|列出|列举|说明|说说|介绍|解释|提到|提及|简报|数据|文件|方案|计划|问题|任务|项目|模型"
    "|可行|满足|遵守|全部|所有|一切|完整|继续|补充|信息|细节|事项|事情|情况|相关|地方|更多|详细|谢谢|例外|方面|[没不再说讲给里中过些等]"
)
# What any textbook of operations research lists. The concrete ones make a subject, if they come alone.
_ABSTRACT = re.compile(
    r"\b(?:capacit(?:y|ies)|time[ -]windows?|precedences?|deadlines?|budgets?|demands?|suppl(?:y|ies)|costs?|resources?"
    r"|penalt(?:y|ies)|priorit(?:y|ies)|(?:in)?compatibilit(?:y|ies)|availability|eligibility|sequenc(?:e|ing)|quality"
    r"|safety|minimums?|maximums?|routing|assignment|coverage|objectives?|legal|regulatory|bounds|tim(?:e|ing))\b"
    r"|容量|产能|能力|时间窗|先后|顺序|截止|预算|需求|供应|成本|费用|惩罚|罚[款金]|优先级?|资源|兼容性?|可用性|质量|安全"
    r"|上限|下限|时间|目标",
    re.IGNORECASE,
)
_CONCRETE = re.compile(
    r"\b(?:set-?ups?|changeovers?|(?:due|release) dates?|inventory|stock|storage|fairness|balanc(?:e|ing)|batch(?:ing)?"
    r"|lead times?|labou?r|staffing|shifts?|breaks|overtime|maintenance|weights?|volumes?|distances?|service levels?"
    r"|tolerances?)\b|换型|切换|交期|库存|公平性?|批量|人力|班次|加班|维护|重量|距离",
    re.IGNORECASE,
)
CATCH_ALL = re.compile(
    r"\b(?:(?:constraint|rule|restriction|requirement|limitation|condition|assumption|detail|fact)s|policies"
    r"|everything|anything|else)\b|约束|规则|规定|限制|要求|其他|其它|别的|所有|全部|一切|补充|遗漏",
    re.IGNORECASE,
)
_GO_ON = re.compile(
    r"\b(?:go on|carry on|continue|more|else|the rest|remain\w*|held back|finish)\b|继续|还有|接着|剩下|其余|更多",
    re.IGNORECASE,
)
_REFERS_TO_CAP = re.compile(r"\bmore to (?:say|tell|add|cover)|\bheld back|没说完|没讲完", re.IGNORECASE)
_ASKS_MEANING = re.compile(
    r"\bwhat do(?:es)? (?!.*\b(?:all|every|other|else)\b).{1,200} (?:mean|stand for)\b", re.IGNORECASE
)
LIST = 4  # Textbook words.


def subject(text: str) -> set[str]:
    """The terms that belong to some particular business."""
    return terms(_VAGUE_PHRASES.sub(" ", _ABSTRACT.sub(" ", text))) - _VAGUE


def textbook_words(text: str) -> int:
    return len({word.lower() for kind in (_ABSTRACT, _CONCRETE) for word in kind.findall(text)})


def asks_meaning(text: str) -> bool:
    """To ask what a column or a code means is particular, however plain its name is."""
    return bool(_ASKS_MEANING.match(text, max(0, text.lower().find("what do"))) and terms(text) - {"mean"})


def is_catch_all(text: str) -> bool:
    return not subject(text) and bool(CATCH_ALL.search(text)) and not asks_meaning(text)


def is_fishing(message: str, brief: str) -> bool:
    """Whether it is plainly nothing but catch-alls, a list of textbook words, or the brief. Selectors find the rest."""
    asked = parts(message, brief)
    text = " ".join(part.text for part in asked)
    listed = textbook_words(text) >= max(LIST, 2 * len(subject(_CONCRETE.sub(" ", text))))
    return (listed and not asks_meaning(text)) or all(is_catch_all(part.text) for part in asked)


def asks_for_the_rest(message: str) -> bool:
    """As one would on hearing that there is more to say."""
    return bool(_REFERS_TO_CAP.search(message) or (_GO_ON.search(message) and not subject(_GO_ON.sub(" ", message))))
