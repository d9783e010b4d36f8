<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:serenebot:sample</id>
  <title>Tide Pool Notes</title>
  <link href="/"/>
  <icon>/icon.svg</icon>
  <updated>2026-03-14T07:30:00Z</updated>
  <entry>
    <id>urn:serenebot:sample:3</id>
    <title>Limpets always go home</title>
    <link href="/posts/limpets.html"/>
    <updated>2026-03-14T07:30:00Z</updated>
    <summary>This entry has no image, so the bot reads its page for one.</summary>
  </entry>
  <entry>
    <id>urn:serenebot:sample:2</id>
    <title type="html">Anemones &amp;amp; their &lt;em&gt;lodgers&lt;/em&gt;</title>
    <link href="/posts/anemones.html"/>
    <updated>2026-03-07T16:05:00Z</updated>
    <content type="html">&lt;img src="/images/anemone.jpg"&gt;
      &lt;p&gt;This entry brings its own image, so its page is left alone.&lt;/p&gt;</content>
  </entry>
  <entry>
    <id>urn:serenebot:sample:1</id>
    <title>潮だまりの生き物</title>
    <link href="/members/creatures.html"/>
    <updated>2026-02-28T09:00:00Z</updated>
    <summary>robots.txt closes this entry's page, so the bot never asks for it.</summary>
  </entry>
</feed>
