import pytest


@pytest.mark.parametrize(
    "flag, source, text",
    [
        ("spacing", "Your name: ", "Ihr Name:"),
        ("spacing", "Saved.", " Gespeichert."),
        ("spacing", "Saved.\n", "Gespeichert. "),
        ("spacing", "You have %d mails", "Sie haben%d Mails"),
        ("spacing", "Click <b>here</b> now", "Jetzt<b>hier</b> klicken"),
        ("punctuation", "Size (in total)", "Größe (insgesamt"),
        ("punctuation", "Size [total]", "Größe [gesamt)"),
        ("punctuation", 'Press "Save" now', "Jetzt „Speichern drücken"),
        ("doubled_word", "Open the door and wait.", "Tür öffnen und und warten."),
        ("doubled_word", "Open the file.", "Öffnen Sie die die Datei."),
        ("accelerator", "&Open file", "Datei öffnen"),
        ("accelerator", "E_xit", "Beenden"),
        ("accelerator", "Save &As", "&Speichern &unter"),
    ],
)
def test_slips(flags, flag, source, text):
    assert flags(source, text, "en de") == [flag]


@pytest.mark.parametrize(
    "languages, source, text",
    [
        ("en ja", "Your name: ", "名前："),
        ("en tr", "Open %s now", "%syi şimdi aç"),
        ("en de", "Wait %d hours", "%dh warten"),
        ("en de", "First step (easy)", "1) Erster Schritt (leicht)"),
        ("en zh", "Size (in total)", "大小（总计)"),
        ("en he", "Download 5 MB", 'הורדת 5 מ"ב'),
        ("en de", "A 5-inch screen", 'Ein 5"-Bildschirm'),
        ("en fr", "We get up early.", "Nous nous levons tôt."),
        ("en de", "Open them now.", "Öffnen Sie sie jetzt."),
        ("en ja", "&File", "ファイル(&F)"),
        ("en de", "&Open", "Ö&ffnen"),
        ("en de", "Our R&D team", "Unsere Forscher"),
        ("en de", "Set file_name here", "Dateiname hier setzen"),
    ],
)
def test_what_only_looks_like_a_slip(flags, languages, source, text):
    assert flags(source, text, languages) == []
