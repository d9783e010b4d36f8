<?xml version="1.0" encoding="UTF-16"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/blog/">
  <title>$title</title><icon>/icon.svg</icon><author><name>The editors</name></author>
  $news
  <entry>
    <id>tag:example.org,2023:1</id><title type="html">&lt;i>Anemones&lt;/i> 🌊</title>
    <link href="1.html"/><link rel="enclosure" href="1.ogg" type="audio/ogg" length="77"/>
    <author><name>Zoë</name></author><author><name>Second</name></author>
    <published>2023-11-01T00:00:00Z</published><updated>2023-11-02T00:00:00.5-03:00</updated>
    <summary>Short.</summary>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p dir="rtl">שלום</p>
      <img src="data:," data-src="lazy.jpg" alt="A pool"/><video src="1.webm"/></div></content>
  </entry>
  <entry><title>No id</title><content type="text">1 &lt; 2</content></entry>
</feed>
