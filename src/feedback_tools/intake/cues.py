"""How likely a turn is to hold a lesson, by what people say when they teach one.

The score only orders turns: a lesson may have no cue at all.

`words` match whole, and are in English, Spanish, Portuguese, French, German, Italian and Russian. `fragments` match
anywhere, for Japanese, Chinese, Korean and Hindi, whose endings or lack of spaces defeat that. Commas part the phrases.
They are in lower case, without apostrophes, and ^ is the start of the turn.
"""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Cue:
    weight: float
    words: str
    fragments: str


STANDING = Cue(
    3,
    words="""always, never, from now on, going forward, in future, in the future, next time, every time, each time,
        whenever, any time, anytime, remember, keep in mind, by default, in general, as a rule, no matter,
        siempre, nunca, jamás, de ahora en adelante, a partir de ahora, cada vez, próxima vez, recuerda,
        sempre, de agora em diante, a partir de agora, daqui pra frente, toda vez, lembre, lembra,
        toujours, jamais, désormais, dorénavant, à lavenir, chaque fois, prochaine fois, retiens, souviens toi,
        immer, nie, niemals, ab jetzt, ab sofort, in zukunft, künftig, jedes mal, nächstes mal, merk dir, denk daran,
        mai, dora in poi, ogni volta, prossima volta, ricorda, ricordati,
        всегда, никогда, впредь, отныне, каждый раз, в следующий раз, на будущее, запомни""",
    fragments="""常に, 必ず, かならず, 絶対, 今後, これからは, 次から, 次回から, 以後, 以降は, 毎回, いつも, 二度と,
        覚えて, 忘れないで, 忘れずに, 基本的に, 原則, ようにして, ときは, 時は, 際は, 場合は,
        总是, 總是, 始终, 始終, 永远, 永遠, 以后, 今后, 下次, 每次, 记住, 記住, 记得, 記得, 一律, 务必, 務必, 一定要,
        항상, 언제나, 절대, 앞으로, 다음부터, 매번, 반드시, 기억해, 무조건,
        हमेशा, कभी नहीं, कभी मत, आगे से, याद रख""",
)
REPROACH = Cue(
    3,
    words="""told you, i said, i asked, ive said, i already, already said, as i mentioned, you keep, you forgot,
        you missed, you didnt, you did not, you havent, you ignored, you skipped, you broke, you should have,
        you shouldnt, why did you, why didnt you, why are you, why do you, why would you, why have you, did you forget,
        how many times, supposed to, didnt ask, not what i, without asking,
        te dije, te he dicho, te pedí, olvidaste, por qué has, por qué no, cuántas veces,
        eu disse, já disse, já falei, eu pedi, esqueceu, por que você, quantas vezes,
        tai dit, déjà dit, tai demandé, as oublié, pourquoi tu, pourquoi as tu, combien de fois,
        dir gesagt, schon gesagt, doch gesagt, schon wieder, vergessen, warum hast du, wieso hast du, wie oft,
        ho detto, ho chiesto, hai dimenticato, perché hai, quante volte,
        я же, говорил, говорила, просил, просила, забыл, почему ты, зачем ты, сколько раз, опять""",
    fragments="""言った, 言いました, 言って, いったよね, 伝えた, 指示した, 頼んでない, 何度も, 何回, 勝手に, 忘れて,
        なんで, なぜ, どうして, はずです, 守って, 無視,
        我说过, 我說過, 说了, 說了, 告诉过, 告訴過, 你又, 怎么又, 忘了, 为什么, 為什麼, 多少次, 擅自, 谁让你,
        했잖아, 말했, 몇 번, 왜 자꾸, 왜 또, 마음대로, 맘대로, 잊었, 빼먹,
        कहा था, बोला था, भूल गए, कितनी बार""",
)
GUIDANCE = Cue(
    3,
    words="""claude md, agents md, gemini md, rule, rules, memory, memories, convention, conventions, guideline,
        guidelines, instructions, style guide, policy,
        regla, reglas, memoria, convención, instrucciones, regra, regras, memória, convenção, instruções,
        règle, règles, mémoire, consigne, consignes, regel, regeln, konvention, anweisungen,
        regola, regole, convenzione, istruzioni, правило, правила, память, инструкции""",
    fragments="""ルール, 規約, 規則, 方針, メモリ, 記憶, ガイドライン, 慣習, 规则, 规范, 規範, 约定, 約定, 记忆,
        규칙, 컨벤션, 메모리, 지침, नियम""",
)
PROHIBITION = Cue(
    2,
    words="""dont, do not, stop, avoid, must not, mustnt, shouldnt, should not, no need, no more, not allowed, lets not,
        no uses, no hagas, no pongas, no añadas, no agregues, no quiero, no debes, deja de, evita,
        não use, não usa, não faça, não quero, não deve, não precisa, pare de, evite,
        ne fais pas, nutilise pas, ne mets pas, ne pas, pas de, veux pas, arrête, évite, interdit,
        keine, keinen, bitte nicht, nicht mehr, hör auf, vermeide, darfst nicht,
        non usare, non fare, non voglio, non devi, smetti, smettila,
        не надо, не нужно, не делай, не используй, не пиши, не трогай, нельзя, перестань, хватит""",
    fragments="""ないで, ないこと, ないように, やめ, 禁止, 不要, いらない, 要らない, いりません, ダメ, だめ, 駄目,
        するな, 使うな, 避け, なくていい, なくてよい, 必要はな, 必要ない, いけません, いけない,
        别用, 别再, 別用, 別再, 不用, 不准, 不许, 不能, 不需要, 避免,
        지 마, 지마, 지 말, 금지, 그만, 안 돼, 안돼, 필요 없,
        मत कर, मत लिख""",
)
PREFERENCE = Cue(
    2,
    words="""prefer, preferred, rather, instead, i like, i dont like, i hate, not a fan, we use, we dont, we usually,
        we want, i want you to, make sure, be sure, ensure, better, only use, just use, please use, stick to,
        prefiero, en vez de, en lugar de, usamos, asegúrate, prefiro, em vez de, ao invés de, certifique,
        préfère, plutôt, au lieu de, on utilise, assure toi, lieber, bevorzuge, statt, stattdessen, anstatt,
        wir nutzen, wir verwenden, achte darauf, preferisco, invece, usiamo, assicurati,
        предпочитаю, вместо, лучше, используй, убедись""",
    fragments="""ではなく, じゃなく, でなく, 代わりに, かわりに, ほうが, 方が, 好み, を使って, を使う, を使用, 統一,
        合わせて, 従って, てほしい, て欲しい, 日本語で, 英語で,
        而不是, 而非, 改用, 请用, 請用, 喜欢, 喜歡, 最好, 优先, 優先, 统一, 确保, 確保, 用中文,
        대신, 말고, 선호, 통일, 사용해, 한국어로, 한글로,
        बजाय, की जगह, पसंद""",
)
OBJECTION = Cue(
    1.5,
    words="""^ no, ^ nope, ^ nah, ^ not, ^ wait, ^ actually, ^ hold on, ^ hang on, ^ but, wrong, incorrect, thats not,
        ^ espera, está mal, ^ não, errado, ^ non, ^ attends, pas ça, ^ nein, ^ warte, falsch, ^ aspetta, sbagliato,
        ^ нет, ^ стоп, не так, неправильно""",
    fragments="""^いや, ^いいえ, 違う, 違い, ちがう, ちがい, 待って, おかしい, 不对, 不對, ^不是, 错了, 錯了, ^等等,
        ^아니, ^잠깐, 틀렸, 잘못, ^नहीं, गलत""",
)
DUTY = Cue(
    1,
    words="""should, must, ought, need to, needs to, have to, has to,
        debes, debe, debería, deberías, tienes que, hay que, deve, deveria, tem que, dois, doit, devrait, il faut,
        soll, sollte, solltest, muss, musst, devi, dovresti, bisogna, должен, должно, должны, надо, нужно""",
    fragments="べき, 必要が, なければ, ないと, 必須, 应该, 應該, 应当, 必须, 해야, 어야, 아야, चाहिए",
)
IRRITATION = Cue(
    1,
    words="""again, still, ugh, wtf, ffs, damn, fuck, fucking, shit, seriously, come on, annoying, stupid, lazy,
        otra vez, joder, mierda, de novo, porra,
        encore, putain, merde, verdammt, scheiße, ancora, cazzo, снова, блин""",
    fragments="!!, ??, ?!, いい加減, ふざけ, また, 搞什么, 妈的, 자꾸, 제발, 짜증, फिर से",
)

CUES = (STANDING, REPROACH, GUIDANCE, PROHIBITION, PREFERENCE, OBJECTION, DUTY, IRRITATION)

# In bytes of UTF-8, which follow how much is said better than characters do: Japanese says more with each.
_SHORTEST_LESSON = 15
_LONGEST_LESSON = 600
_FULL_SENTENCE = 120


def _phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in listed.casefold().split(",")]


_BY_WORDS = {phrase: cue for cue in CUES for phrase in _phrases(cue.words)}
_BY_FRAGMENT = {phrase: cue for cue in CUES for phrase in _phrases(cue.fragments)}
_FIRST_WORDS = {phrase.split()[0] for phrase in _BY_WORDS}
_MOST_WORDS = max(len(phrase.split()) for phrase in _BY_WORDS)


def score(text: str) -> float:
    """Each kind of cue counts once. Among turns with the same cues, a sentence comes before a few words."""
    # Of a long turn, the middle is usually pasted.
    ends = text if len(text) <= 2 * _LONGEST_LESSON else f"{text[:_LONGEST_LESSON]} {text[-_LONGEST_LESSON:]}"
    plain = "^" + re.sub("['’]", "", unicodedata.normalize("NFKC", ends).casefold().strip())
    found = {_BY_WORDS[phrase] for phrase in _runs_of_words(plain) if phrase in _BY_WORDS}
    found |= {cue for fragment, cue in _BY_FRAGMENT.items() if fragment in plain}
    size = len(text.encode(errors="replace"))
    return (sum(cue.weight for cue in found) + min(size / _FULL_SENTENCE, 1)) * _fit(size)


def _runs_of_words(plain: str) -> list[str]:
    """Those that could be a cue. A word ends where an unspaced script starts, as in "CLAUDE.mdに"."""
    words = re.findall(r"^\^|[^\W\u2e80-\ud7ff]+", plain)
    starts = [start for start, word in enumerate(words) if word in _FIRST_WORDS]
    return [" ".join(words[start : start + count]) for start in starts for count in range(1, _MOST_WORDS + 1)]


def _fit(size: int) -> float:
    """A bare "no" teaches nothing, and a long brief or log has cues by chance."""
    if size < _SHORTEST_LESSON:
        return 0.25
    return min(_LONGEST_LESSON / size, 1)


_BYTES_TO_STAND_ALONE = 24  # in UTF-8, which evens out scripts that say more with a character
_BYTES_TO_OUTWEIGH_POINTING = 80
_POINTING = re.compile(
    r"(?i)\w\.md|\b(?:this|that|these|those|it|das|ça|cela|eso|esto|isso|это)\b|[こそ][れの]|[这這那]"
)


def leans_on_context(text: str) -> bool:
    """Whether a turn is too short to mean one thing wherever it is typed. One that points at something needs longer."""
    size = len(text.encode(errors="replace"))
    return size < _BYTES_TO_STAND_ALONE or (size < _BYTES_TO_OUTWEIGH_POINTING and bool(_POINTING.search(text)))
