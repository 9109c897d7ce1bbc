"""The words that make a question and say nothing of its topic.

A site seldom writes "my" or "can I", so BM25 would take them for the most telling words of all.
"""

_LISTS = (
    # English
    "i me my we us our you your he she his her it its they them their this that these those a an "
    "the what which who whom whose when where why how is are am was were be been do does did have "
    "has had can could will would shall should may might must there any anyone anything someone "
    "somebody something to of in on at for with from by about and or if so but just much many "
    "please t s m d ll re ve don doesn isn aren didn won",
    # German
    "ich mich mir mein meine meinen meinem meiner wir uns unser unsere unseren unserem unseres du "
    "dich dir ihr euch euer eure euren eurem sie ihnen es der das den dem ein eine einen einem "
    "einer wer wie wo wann warum welche welcher welches welchem welchen ist sind seid bin habt "
    "habe haben gibt kann könnt können muss müssen soll darf bei mit für von zu und oder ob auch "
    "etwas bitte viel",
    # Russian
    "я мне меня мой моя мое мои моего моей мы нам нас наш наша наши вы вам вас вами ваш ваша ваше "
    "ваши он она оно они это что как какой какая какое какие кто где куда когда почему зачем "
    "сколько ли есть можно могу можем можете сможете нужно надо хочу будет если или и а но у в во "
    "на с со к по за из от для о об бы же",
)
QUESTION_WORDS = frozenset(" ".join(_LISTS).split())
_SHORTEST, _LONGEST = 3, 40


def is_plain_word(word: str) -> bool:
    """One that has a meaning on its own: no number, code or question word."""
    return _SHORTEST <= len(word) <= _LONGEST and word.isalpha() and word not in QUESTION_WORDS
