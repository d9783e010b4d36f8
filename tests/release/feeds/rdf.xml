<?xml version="1.0" encoding="Shift_JIS"?>
<rdf:RDF xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
         xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <channel rdf:about="urn:rdf"><title>$title</title><link>/</link></channel>
  $news
  <item rdf:about="urn:rdf:1">
    <title>潮だまりの観察</title><link>/private/1.html</link><dc:creator>山田</dc:creator>
    <dc:date>2023-11-03T09:00:00+09:00</dc:date><description>&lt;p>表と裏&lt;/p></description>
  </item>
  <item><title>名前のない記事</title><link>/found.html#part</link></item>
</rdf:RDF>
