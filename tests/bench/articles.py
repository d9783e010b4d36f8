"""Generated HTML, as untidy as what editors, plugins and pasting leave in real feeds."""
import random

from publishers import FREQUENCIES, WORDS

MARKS = [",", ",", ".", ".", "&#8217;s", "’s", "&nbsp;", " &amp;", " &mdash;", "é", "&hellip;"]
STYLES = ["font-weight: 400;", "font-family: Georgia, &quot;Times New Roman&quot;, serif;",
          "color: #333333; font-size: 14px; line-height: 1.5em;", "text-align: center;"]


class Writer:
    def __init__(self, seed, site):
        self.random = random.Random(seed)
        self.site = site

    def words(self, least, most, between=" "):
        return between.join(self.random.choices(WORDS, cum_weights=FREQUENCIES,
                                                k=self.random.randint(least, most)))

    def some(self, write, least, most, between=""):
        return between.join(write() for _ in range(self.random.randint(least, most)))

    def url(self):
        start = self.random.choice([self.site, self.site, "", f"https://{self.words(1, 1)}.test"])
        query = self.random.choice(["", "", "", "#more", "?utm_source=rss&amp;utm_medium=rss",
                                    "?p=1&ref=feed"])
        return f"{start}/{self.random.randint(2009, 2024)}/{self.words(2, 5, '-')}/{query}"

    def phrase(self):
        shape = self.random.choices(*zip(
            ("", 30), ('<a href="{url}">{words}</a>', 16),
            ('<a href="{url}" target="_blank" rel="noopener" title="{words}">{words}</a>', 6),
            ("<strong>{words}</strong>", 4), ("<em>{words}</em>", 4), ("<code>{words}</code>", 6),
            ('<span style="{style}">{words}</span>', 6), ("<br />\n", 3), ("<br>", 2),
            ("<b><i>{words}</b></i>", 0.5), ("<FONT face=Arial size=2>{words}</FONT>", 0.5),
            ("<A HREF='{url}'>{words}</A>", 0.5), ("{words}</span><o:p></o:p>", 0.5)))[0]
        return (self.words(3, 16) + self.random.choice(MARKS) + " " + shape.format(
            url=self.url(), words=self.words(1, 4), style=self.random.choice(STYLES)))

    def paragraph(self):
        start, end = self.random.choices(*zip(
            (("<p>", "</p>"), 14), (("<p>", ""), 1), (("", "<br /><br />"), 2),
            (('<p class="wp-block-paragraph">', "</p>\n<p>&nbsp;</p>"), 1),
            ((f'<div dir="ltr" style="{self.random.choice(STYLES)}">', "</div>"), 2),
            (("<blockquote><p>", "</p></blockquote>"), 1)))[0]
        return start + self.some(self.phrase, 1, 5, " ") + end

    def heading(self):
        return f'<h2 id="{self.words(2, 3, "-")}">{self.words(2, 7)}</h2>'

    def listing(self):
        end = self.random.choice(["</li>\n", "</li>\n", "</li>", "\n"])
        return f"<ul>\n{self.some(lambda: '<li>' + self.phrase() + end, 2, 8)}</ul>"

    def picture(self):
        file = f"{self.site}/uploads/{self.random.getrandbits(40):x}"
        sizes = ", ".join(f"{file}-{width}.jpg {width}w" for width in (300, 768, 1024))
        return self.random.choice([
            f'<figure class="wp-block-image size-large"><img loading="lazy" width="1024" '
            f'height="683" src="{file}.jpg" alt="" class="wp-image" srcset="{sizes}" '
            f'sizes="(max-width: 1024px) 100vw, 1024px" /><figcaption>{self.words(3, 9)}'
            "</figcaption></figure>",
            f'<p><div class="separator" style="clear: both;"><a href="{file}.png"><img border=0 '
            f'src="{file}.png" width=320 alt="{self.words(1, 5)}"></a></div></p>'])

    def code(self):
        def token():
            return (f'<span class="{self.random.choice("knops")}">{self.words(1, 1)}</span>'
                    + self.random.choice([" ", "(", ");\n  ", " =&gt; "]))
        return f'<div class="highlight"><pre><code>{self.some(token, 8, 40)}</code></pre></div>'

    def table(self):
        def row():
            return f"<tr>{self.some(lambda: f'<td valign=top>{self.words(1, 3)}</td>', 4, 4)}</tr>"
        return f'<table border="0" width="100%">{self.some(row, 2, 8)}</table>'

    def embed(self):
        return self.random.choice([
            f'<iframe width="560" height="315" src="https://video.test/{self.words(1, 1)}" '
            'frameborder="0" allowfullscreen></iframe>',
            '<script async src="//widgets.test/embed.js" charset="utf-8"></script>',
            "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]-->",
            f'<img src="https://counter.test/{self.random.getrandbits(40):x}" height="1" '
            'width="1" alt=""/>'])

    def article(self, size):
        blocks = []
        while size > 0:
            blocks.append(self.random.choices(*zip(
                (self.paragraph, 60), (self.heading, 6), (self.listing, 8), (self.picture, 10),
                (self.code, 4), (self.table, 2), (self.embed, 4)))[0]())
            size -= len(blocks[-1])
        return "\n".join(blocks)
