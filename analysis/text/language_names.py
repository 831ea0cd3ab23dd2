"""The languages that `detect_language` returns, by code. The usual English name is first."""

_LANGUAGE_TABLE = """
ace Acehnese; af Afrikaans; am Amharic; an Aragonese; ar Arabic; as Assamese; az Azerbaijani, Azeri;
ba Bashkir; bcl Bikol; be Belarusian; bg Bulgarian; bn Bengali, Bangla; br Breton; bs Bosnian;
ca Catalan; crh Crimean Tatar; cs Czech; cy Welsh; da Danish; de German; dz Dzongkha; el Greek;
en English; eo Esperanto; es Spanish; et Estonian; eu Basque; ext Extremaduran;
fa Persian, Farsi, Dari; ff Fula; fi Finnish; fo Faroese; fr French; fy Frisian; ga Irish;
gcf Guadeloupean Creole; gcr Guianese Creole; gd Scottish Gaelic; gl Galician; gn Guarani;
gom Konkani; grc Ancient Greek; gu Gujarati; guw Gun; ha Hausa; he Hebrew; hi Hindi; hr Croatian;
ht Haitian Creole; hu Hungarian; hy Armenian; id Indonesian; ig Igbo; is Icelandic; it Italian;
ja Japanese; jv Javanese; ka Georgian; kab Kabyle; ki Kikuyu; kk Kazakh; km Khmer; kn Kannada;
ko Korean; ku Kurdish; ky Kyrgyz; la Latin; lb Luxembourgish; lg Ganda, Luganda; lij Ligurian;
ln Lingala; lo Lao; lt Lithuanian; lv Latvian; mg Malagasy; mk Macedonian; ml Malayalam;
mn Mongolian; mr Marathi; ms Malay; mt Maltese; my Burmese; ne Nepali; nl Dutch, Flemish;
no Norwegian, nb, nn; nso Northern Sotho; oc Occitan; om Oromo; or Odia, Oriya; pa Punjabi;
pl Polish; ps Pashto; pt Portuguese; qu Quechua; ro Romanian; ru Russian; rw Kinyarwanda;
sa Sanskrit; se Northern Sami; si Sinhala; sk Slovak; sl Slovenian, Slovene; sn Shona; so Somali;
sq Albanian; sr Serbian; st Sotho; sv Swedish; sw Swahili; ta Tamil; te Telugu; tg Tajik; th Thai;
tk Turkmen; tl Tagalog, Filipino, fil; tr Turkish; tt Tatar; ug Uyghur, Uighur; uk Ukrainian;
ur Urdu; uz Uzbek; vec Venetian; vi Vietnamese; vo Volapük; wa Walloon; xh Xhosa; yo Yoruba;
zh Chinese, Mandarin; zu Zulu
"""
LANGUAGE_NAMES = {
    code: names.split(", ")
    for code, names in (entry.strip().split(" ", 1) for entry in _LANGUAGE_TABLE.split(";"))
}
