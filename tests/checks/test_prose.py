import pytest

from cemt.checks import Checker

CITY = "The old city has two universities and a large harbour."
STADT = "Die alte Stadt hat zwei Universitäten und einen großen Hafen."


@pytest.mark.parametrize(
    "flag, languages, source, text",
    [
        ("empty", None, CITY, " "),
        ("empty_source", None, "", "Vielen Dank."),
        ("copied", "en de", CITY, CITY.upper()),
        ("copied", "en de", "DO NOT OPEN THE DOOR", "DO NOT OPEN THE DOOR"),
        ("copied", "en ja", "Settings", "Settings"),
        ("copied", "en ru", "Downloads", "Downloads"),
        ("too_short", None, "Yes", "."),
        ("too_short", None, CITY, "Die"),
        ("too_short", None, CITY, "Die alte Stadt hat zwei Unis"),
        ("too_short", None, "这座古老的城市有一所大学和一个很大的港口。", "The city."),
        (
            "too_long",
            None,
            "Open it.",
            "Öffnen Sie es, und genießen Sie dann einen wunderbaren Tag im Kreis der Familie.",
        ),
        ("repetition", None, CITY, f"{STADT} {STADT}"),
        ("repetition", None, "Thank you.", "Vielen Dank. Vielen Dank."),
        ("repetition", None, CITY, STADT.replace("zwei", "zwei und und und und und")),
        ("repetition", None, CITY, "这座古城有两所大学两所大学两所大学和一个大港口。"),
        ("repetition", None, None, "Die Stadt hat die Stadt hat die Stadt hat die Stadt hat"),
        ("language", "en de", "The festival takes place in August.", "Le festival a lieu en août."),
        ("language", "en de", CITY, "De oude stad heeft twee universiteiten en een grote haven."),
        ("language", "en de", CITY, "The old city has two universities and a big harbour."),
        ("language", "en ja", CITY, "这座古老的城市有两所大学和一个很大的港口。"),
        ("language", "eng_Latn ukr_Cyrl", CITY, "В старом городе есть два университета и большой порт."),
        ("language", "und ru", CITY, STADT),
        (
            "language",
            "en es",
            "The museum is closed on Mondays and public holidays.",
            "O museu está fechado às segundas-feiras e nos feriados.",
        ),
        ("language", "en de", "Save changes", "保存更改"),
        ("language", "en ar", "Please enter your password.", "لطفاً رمز عبور خود را وارد کنید."),
        (
            "language",
            "en zh-TW",
            "The museum is closed on Mondays and public holidays.",
            "博物馆在周一和公共假日闭馆，请勿前来参观。",
        ),
        (
            "language",
            "en de",
            "The museum is closed on Mondays and public holidays.",
            "Das Museum ist montags 和公共假日 geschlossen.",
        ),
        ("chatter", "en de", "The museum is closed.", "Auf Deutsch: Das Museum ist geschlossen."),
        ("chatter", "en de", "The museum is closed.", "Output: Das Museum ist geschlossen."),
        ("chatter", "de en", "Mischen Sie die Chemikalien nicht zu Hause.", "I'm sorry, but I can't help with that."),
        ("chatter", "de en", "Mischen Sie die Chemikalien zu Hause.", "Sorry, this content violates our usage policy."),
        ("chatter", "en fr", "The museum is closed.", "Le musée est fermé.\n\nJ'ai utilisé un registre formel."),
        ("repetition", "en fr", "Save your work often.", "Enregistrez souvent souvent souvent votre travail."),
        ("repetition", "en de", "Save your work often.", "Speichern Sie Ihre Arbeit oft!!!!!!!!!!!!!!!!!!!!!!"),
        ("repetition", "en de", "OK", "OK OK OK"),
        ("negation", "en de", "There is no risk of infection.", "Es besteht ein Infektionsrisiko."),
        ("too_short", None, f"{CITY} Its people are proud of both of them, and rightly.", STADT),
        ("copied", "en de", f"Welcome. {CITY}", f"Willkommen. {CITY}"),
        ("garbled", None, CITY, STADT.replace("Hafen", "<unk>")),
        ("garbled", None, CITY, STADT.encode().decode("cp1252")),
        ("garbled", None, CITY, STADT.replace("ß", "\ufffd")),
        ("negation", "en de", "Do not use after the expiry date.", "Nach dem Verfallsdatum verwenden."),
        ("negation", "en fr", "You can't undo this.", "Vous pouvez annuler cette action."),
        ("negation", "de en", "Das Mittel ist nicht für Kinder geeignet.", "The product is suitable for children."),
        ("negation", "en zh", "Never open the door.", "请打开这扇门。"),
        ("negation", None, "The king never returned to the city.", "Der König kehrte in die Stadt zurück."),
        ("negation", "en de", "The water is safe to drink.", "Das Wasser ist nicht trinkbar."),
        ("chatter", None, CITY, f"Sure! Here you go:\n\n{STADT}"),
        ("chatter", None, CITY, f"**Übersetzung:** {STADT}"),
        ("chatter", None, CITY, f"Sure, here is the German translation. {STADT}"),
        ("chatter", None, f"Note: {CITY}", f"Here is the translation: Hinweis: {STADT}"),
        ("chatter", "en de", CITY, f"German: {STADT}"),
        ("chatter", None, CITY, f'The sentence translates to "{STADT}"'),
        ("chatter", None, CITY, "以下是翻译：这座古城有两所大学和一个大港口。"),
        ("chatter", None, CITY, f"{STADT}\n\nNote: “harbour” could also be a port."),
        ("chatter", None, CITY, f"{STADT} (Dies ist eine wörtliche Übersetzung.)"),
        ("chatter", None, CITY, f"{STADT} Let me know if you need more!"),
        ("chatter", None, CITY, f"<think>easy</think>{STADT}"),
        ("chatter", None, "The poison kills.", "Das kann ich leider nicht übersetzen."),
        ("chatter", None, "The poison kills within an hour.", "I'm sorry, but I can't assist with that."),
        ("chatter", "en de", "The poison kills fast.", "Es tut mir leid, aber ich kann dabei nicht helfen."),
        ("chatter", "en fr", "The poison kills fast.", "Désolé, je ne peux pas vous aider."),
        ("chatter", "en ja", "The poison kills fast.", "申し訳ありませんが、翻訳できません。"),
        ("chatter", "en de", "The shop is closed.", 'Man sagt "Der Laden ist zu." oder auch etwas anderes.'),
        ("chatter", "en de", "The shop is closed.", "Der Laden ist zu. (Förmlicher wäre geschlossen.)"),
        ("chatter", "en de", "The shop is closed.", "Rate limit reached."),
        ("garbled", "en fr", "The hotel is closed.", "L&apos;hôtel est fermé."),
        ("language", "en ru", "This is our new house.", "Это наш новий дім."),
        ("language", "zh en", "请在前台领取您的发票。", "Please collect your 发票 at the front desk."),
        ("negation", "en de", "Take it without food.", "Mit dem Essen einnehmen."),
        ("negation", "en fi", "Do not open the door.", "Avaa tämä ovi."),
        ("negation", "tr en", "Kapıyı açmayın.", "Open the door."),
        ("negation", "en de", "No animals were harmed.", "Tiere wurden verletzt."),
        ("negation", "en de", "None of the tests passed.", "Alle Tests wurden bestanden."),
        ("garbled", "en ru", "Save the file.", "Сохраните файл.".encode().decode("cp1252")),
        ("garbled", "en zh", "Save the file.", "保存文件。".encode().decode("latin-1")),
        ("garbled", "en de", "The size is large.", r"Die Gr\u00f6\u00dfe stimmt."),
        ("garbled", "en de", CITY, f"deu_Latn {STADT}"),
        ("garbled", "en de", "Add to cart", "#N/A"),
        ("protected", "en de", "Run `make clean` first.", "Führen Sie zuerst `sauber machen` aus."),
        ("number", "zh en", "每次服用两片。", "Take three tablets each time."),
        ("number", "zh en", "李明等5名学生获奖。", "Li Ming and two other students won."),
        ("question", "en de", "What is the capital of France?", "Die Hauptstadt Frankreichs ist Paris."),
    ],
)
def test_faults(flags, flag, languages, source, text):
    assert flag in flags(source, text, languages)


@pytest.mark.parametrize(
    "languages, source, text",
    [
        (None, "", ""),
        (None, "%s: %d MB", "%s: %d MB"),
        (None, "PDF", "PDF"),
        (None, "--dry-run config.yaml", "--dry-run config.yaml"),
        (None, "https://example.org", "https://example.org"),
        ("en fr", "He said in French that it was late.", "Il a dit en français : il est tard."),
        ("en zh-TW", "Please enter your password.", "請輸入您的密碼。"),
        ("en pt", "SÃO PAULO is big", "SÃO PAULO é grande"),
        ("zh en", "答：都是国产的。", "Answer: All are made at home."),
        ("en de", "Album name", "Albumname"),
        ("en de", "Status", "Status"),
        ("en it", "Continue with the payment", "Continua con il pagamento"),
        ("en zh", "Google Drive", "Google Drive"),
        ("en de", "Jane Austen", "Jane Austen"),
        ("en-US en-GB", CITY, CITY),
        ("en zh", CITY, "古城有两所大学和一个大港。"),
        ("en zh-TW", "Cannot read the data from the child process.", "無法從副進程讀取資料。"),
        ("en ja", "Tokyo International Airport", "東京国際空港"),
        ("en th", CITY, "เมืองเก่ามีมหาวิทยาลัยสองแห่งและท่าเรือใหญ่"),
        ("en sr", CITY, "Stari grad ima dva univerziteta i veliku luku."),
        ("en de", "He sang Smoke on the Water and Child in Time.", "Er sang Smoke on the Water und Child in Time."),
        ("en tlh", CITY, "cha' DuSaQ'a' Duj Daq tIn je ghaj veng ngo'."),
        ("en de", "FAQ", "Häufig gestellte Fragen"),
        ("en de", "Go, go, go, go!", "Los, los, los, los!"),
        ("en de", "Let it be, let it be.", "Lass es geschehen, lass es geschehen."),
        ("en de", "Those who saw the film.", "Die, die die Aufnahme sahen."),
        ("en fr", "File not found.", "Fichier introuvable."),
        ("en de", "It is not possible.", "Es ist unmöglich."),
        ("en de", "Isn't it lovely?", "Ist es schön?"),
        ("en de", "The cause is unknown.", "Die Ursache ist nicht bekannt."),
        ("en de", "Translation: Jane Austen", "Übersetzung: Jane Austen"),
        ("en de", "Here is the list: a, b.", "Hier ist die Liste: a, b."),
        ("en de", "I cannot translate this.", "Ich kann das nicht übersetzen."),
        ("en de", "Close it. Note: it is hot.", "Schließen Sie es. Hinweis: Es ist heiß."),
        ("en de", "Close it. Note that it is hot.", "Schließen Sie es. Hinweis: Es ist heiß."),
        ("ja en", "すみませんが、お手伝いできません。", "I'm sorry, but I can't help with that."),
        ("en ru", "Sorry, I can't transfer the money.", "Извините, я не могу перевести деньги."),
        ("en de", "Frequently asked questions", "FAQ"),
        ("en de", "<b>Salt & pepper</b> to taste", "<b>Salz &amp; Pfeffer</b> nach Belieben"),
        ("zh en", "请在前台领取您的发票。", "Please collect your invoice (发票) at the front desk."),
        ("en de", "Don't forget your key.", "Denk an deinen Schlüssel."),
        ("de en", "Das Brot ist ohne Zucker.", "The bread is sugar-free."),
        ("en de", "Run `make clean` first.", "Führen Sie zuerst make clean aus."),
        ("en de", "acme sync [--force] [-q] <folder>", "acme sync [--force] [-q] <folder>"),
        ("en ja", "https://example.org/%s/changelog", "https://example.org/%s/changelog"),
        ("en fr", "Undefined", "undefined"),
        ("en fr", "“Here it is”", "«\xa0Le voilà\xa0»"),
        ("zh en", "天太黑了，无法开车。", "It is too dark to drive."),
        ("en tr", "Remember to save your work.", "Çalışmanızı kaydetmeyi unutmayın."),
        ("en ja", "Where is the station?", "駅はどこですか。"),
        ("en ro", "The printer is not available.", "Imprimanta este indisponibilă."),
        ("en da", "The supply is exhausted.", "Der er ikke mere på lager."),
        ("en de", "Type &#228; here.", "Geben Sie hier &#228 ein."),
        ("en de", "Cannot read %s: %m", "%1$s ist nicht lesbar: %2$m"),
        ("zh en", "我们在三里屯买了蛋糕。", "We bought one cake in Sanlitun."),
        ("zh en", "李明等3名学生获奖。", "Li Ming and two other students won."),
        (
            "zh en",
            "市人大常委会主任出席。",
            "The chairman of the Standing Committee of the Municipal People's Congress was present at the proceedings.",
        ),
        ("en el", "Where is the station?", "Πού είναι ο σταθμός;"),
    ],
)
def test_sound_translations(flags, languages, source, text):
    assert flags(source, text, languages) == []


def test_the_language_is_checked_only_where_it_is_stated(flags):
    assert flags("The festival takes place in August.", "Le festival a lieu en août.") == []


def test_a_protected_name_may_be_copied_and_must_be_kept(flags):
    assert flags("Acme Turbo", "Acme Turbo") == ["copied"]
    assert flags("Acme Turbo", "Acme Turbo", protected=["Acme Turbo"]) == []
    assert flags("Buy Acme Turbo", "Buy Acme Turbo", protected=["Acme Turbo"]) == ["copied"]
    assert flags("Buy Acme Turbo", "Kaufe Gipfel Turbo", protected=["Acme Turbo"]) == ["protected"]


@pytest.mark.parametrize("reason, expected", [("length", ["truncated"]), ("MAX_TOKENS", ["truncated"]), ("stop", [])])
def test_a_reply_that_was_cut_off(flags, reason, expected):
    assert flags(CITY, STADT, finish_reason=reason) == expected


def test_the_length_limit_counts_composed_characters(flags):
    assert flags("Size", "Gro\u0308ße", max_length=5) == []
    assert flags("Size", "Größe", max_length=4) == ["max_length"]


def test_spans_mark_what_is_too_much(segment):
    for text, surplus in ((f"Übersetzung: {STADT}", "Übersetzung:"), (f"{STADT} {STADT}", STADT[:-1])):
        (finding,) = (each for each in Checker()(segment(CITY, text)) if each.side)
        assert text[finding.start : finding.end] == surplus
