"""Chromium as the judge of content_html: it shows the publisher's words, and runs nothing."""
import json
import os
import random
import subprocess
import unittest

from browser import Browser

ELEMENTS = set("""
    a abbr audio b bdi bdo blockquote br caption cite code dd del details dfn div dl dt em
    figcaption figure h1 h2 h3 h4 h5 h6 hr i iframe img ins kbd li mark ol p pre q rp rt ruby s
    samp small source span strike strong sub summary sup table tbody td tfoot th thead time tr tt
    u ul var video wbr math mfrac mi mn mo mrow msup mtable mtext semantics""".split())
ATTRIBUTES = set("""
    allowfullscreen alt class controls dir href id loading preload sandbox src srcset title
    """.split())

ARTICLES = [
    "<section>One.</section><aside>Two.</aside><center>Three.</center>Four.",
    "<div hidden>No.</div><p style='display: none'>No.</p><p>Yes.</p>",
    "Area <math><mfrac><mn>1</mn><mn>2</mn></mfrac><msup><mi>r</mi><mn>2</mn></msup></math>.",
    "<table>stray<tr><td>a<td>b</table><b>bold<p>still</b>plain",
    "<p>1 < 2 &lpar;&notin;&copy2026 &amp &unknown; <3</p>",
    "<button>Play</button><fieldset><legend>Who</legend>you</fieldset>",
    "<span style=display:block>up</span>down<div style=display:flex><b>left</b><b>right</b></div>",
    "<details><summary>More</summary>closed</details><details open>open</details>",
    "<xmp><b>as typed</b></xmp><textarea>a</textarea><noscript>Turn scripts on.</noscript>",
    "<svg><title>no</title><text>label</text></svg> <!-- a --> <?php b ?> <o:p>Word</o:p>",
    "<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby><ul><li>a<section><li>b</section></ul>c",
]

TAGS = """
    a annotation-xml b base button caption dd desc div dl dt embed font foreignObject form frameset
    h1 h2 iframe image img li link malignmark math meta mfrac mglyph mi mn mo msup mtable mtext
    nobr noembed noscript object option p plaintext pre script section select semantics style svg
    table td template textarea title tr ul video xmp""".split()
PROPERTIES = [
    "onerror=ran()", "onload=ran()", "href=javascript:ran()", "href=#host", "id=host", "name=host",
    "src=/a", "src=https://video.test/1", "srcdoc='<script>ran()</script>'", "dir=rtl",
    "srcset='/a 2x, javascript:ran() 3x'", "src='data:text/html,<script>ran()</script>'",
    "encoding=text/html", "title='</noscript></style></iframe><img src onerror=ran()>'",
    "class='language-c host'", "style=display:block", "alt='<img src onerror=ran()>'"]
TEXTS = ["x", "ran()", "<!--", "-->", "<![CDATA[", "]]>", "&lt;img src onerror=ran()&gt;", "\n"]

# The page has no way out: only its own inline code may run.
PAGE = ("data:text/html,<!doctype html><meta charset=utf-8><meta http-equiv=Content-Security-Policy"
        " content=\"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'\">"
        "<script>runs = 0; function ran() { top.runs++ }</script><main id=host></main>")
WORDS = """(texts => texts.map(html => {
    const host = document.querySelector('main');
    host.innerHTML = html;
    return host.innerText.split(/\\s+/).filter(word => word);
}))"""
PARTS = """(texts => texts.map(html => {
    const host = document.querySelector('main');
    const parts = [];
    host.innerHTML = `<div class=entry>${html}<hr class=end></div>`;
    const contained = host.querySelector('.end')?.parentNode === host.firstChild;
    for (let round = 0; round < 2; ++round, html = host.innerHTML) {
        host.innerHTML = html;
        for (const element of host.querySelectorAll('*')) {
            parts.push([element.localName, [...element.attributes].map(a => [a.name, a.value])]);
        }
    }
    return [contained, parts];
}))"""


def sanitised(texts):
    feed = {"version": "https://jsonfeed.org/version/1.1",
            "items": [{"id": index, "content_html": text} for index, text in enumerate(texts)]}
    command = [os.environ["SERENEBOT"], "inspect", "feed", "-", "--url", "https://site.test/",
               "--embed-host", "video.test", "--json"]
    output = subprocess.check_output(command, input=json.dumps(feed), text=True)
    return [entry["content_html"] or "" for entry in json.loads(output)["entries"]]


def random_markup(seed):
    dice = random.Random(seed)

    def piece():
        tag = dice.choice(TAGS)
        start = f"<{tag} {' '.join(dice.sample(PROPERTIES, dice.randrange(3)))}>"
        return dice.choice([start, start, start, f"</{tag}>", dice.choice(TEXTS)])
    return "".join(piece() for _ in range(20))


def faults_in(contained, parts):
    faults = [] if contained else ["it closes an element of the page"]
    for element, attributes in parts:
        if element not in ELEMENTS:
            faults.append(element)
        if element == "iframe" and "sandbox" not in dict(attributes):
            faults.append("a frame without a sandbox")
        for name, value in attributes:
            starts = {"id": "sb-", "href": ("https://", "#sb-"), "src": "https://",
                      "class": "language-"}.get(name, "")
            if name not in ATTRIBUTES or not value.startswith(starts) or "javascript:" in value:
                faults.append(f"{name}={value}")
    return faults


class InChromium(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser()).start()

    def setUp(self):
        self.browser.open(PAGE)

    def judge(self, function, texts):
        return self.browser.evaluate(f"{function}({json.dumps(texts)})")

    def test_the_words_are_the_publishers(self):
        theirs = self.judge(WORDS, ARTICLES)
        self.assertTrue(all(theirs))
        self.assertEqual(self.judge(WORDS, sanitised(ARTICLES)), theirs)

    def test_random_markup_comes_out_safe(self):
        markup = [random_markup(seed) for seed in range(3000)]
        safe = sanitised(markup)
        self.assertGreater(sum("<" in html for html in safe), 2000)
        for source, html, verdict in zip(markup, safe, self.judge(PARTS, safe), strict=True):
            self.assertEqual(faults_in(*verdict), [], f"{source}\nbecame\n{html}")
        self.assertEqual(self.browser.evaluate("runs"), 0)

    def test_the_judge_notices_unsafe_markup(self):
        unsafe = ["<svg onload=ran()>", "<b id=host>", "</div>", "<iframe></iframe>"]
        self.assertTrue(all(faults_in(*verdict) for verdict in self.judge(PARTS, unsafe)))


if __name__ == "__main__":
    unittest.main()
