"""Which turns come first."""

import pytest

from feedback_tools.intake.cues import score


@pytest.mark.parametrize(
    ("lesson", "task"),
    [
        ("Never push to main", "Add a page that lists the open orders"),
        ("Don’t mock the database", "Add a page that lists the open orders"),
        ("No, pnpm in this repo", "There is no page for the open orders"),
        ("Te dije que usaras pnpm", "Añade una página con los pedidos abiertos"),
        ("Não use tabulações", "Crie uma página com os pedidos abertos"),
        ("Désormais, lance les tests", "Ajoute une page avec les commandes ouvertes"),
        ("Ab jetzt bitte mit Tests", "Baue eine Seite mit den offenen Bestellungen"),
        ("Non usare le tabulazioni", "Aggiungi una pagina con gli ordini aperti"),
        ("Всегда запускай тесты", "Добавь страницу с открытыми заказами"),
        ("勝手にコミットしないで", "注文の一覧を表示するページを追加してください"),
        ("それをCLAUDE.mdに書いて", "注文の一覧を表示するページを追加してください"),
        ("以后都用pnpm安装", "添加一个显示所有未完成订单的页面"),
        ("앞으로 테스트 먼저 돌려", "주문 목록을 보여주는 페이지를 추가해 주세요"),
        ("हमेशा टेस्ट चलाओ", "खुले ऑर्डर दिखाने वाला पेज जोड़ो"),
    ],
)
def test_a_lesson_comes_before_a_longer_task(lesson, task):
    assert score(lesson) > score(task)


def test_a_cue_inside_another_word_is_none():
    assert score("Nevertheless add a stopwatch") == score("Furthermore, add a countdown")


def test_more_kinds_of_cue_count_and_repeating_one_does_not():
    repeated = score("never never never use tabs")
    assert score("I told you: never use tabs") > repeated == score("never use tabs in makefile")


def test_a_bare_word_and_a_pasted_log_come_after_a_sentence():
    log = "error: you should never call this\n" * 500
    assert score("We prefer small commits") > max(score("no, stop"), score(log), score(""))
