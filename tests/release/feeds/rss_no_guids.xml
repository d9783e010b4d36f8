<?xml version="1.0" encoding="ISO-8859-1"?>
<rss version="0.91">
<channel>
  <title>$title</title>
  $news
  <item><title>Crème brûlée, “5 €”</title><link>/plain.html</link>
    <pubDate>Sat, 04 Nov 2023 12:00:00 EST</pubDate></item>
  <item><title>Fish & chips&nbsp;need a repair</title><link>/missing.html</link></item>
  <item><description>No title, link or date: &lt;img src="/only.png"></description></item>
</channel>
</rss>
