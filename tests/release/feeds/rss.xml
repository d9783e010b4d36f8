<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"
     xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:media="http://search.yahoo.com/mrss/"
     xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">
<channel>
  <title>$title</title><link>/</link><ttl>600</ttl><image><url>/logo.png</url></image>
  $news
  <item>
    <guid isPermaLink="false">rss-1</guid><title>Limpets &amp; &lt;em&gt;whelks&lt;/em&gt;</title>
    <link>/found.html</link><author>ann@example.org (Ann Shore)</author>
    <pubDate>Mon, 06 Nov 2023 08:00:00 +0100</pubDate>
    <description>They &lt;b&gt;cling&lt;/b&gt; on.</description>
    <content:encoded><![CDATA[<h2 class="x">Low tide</h2><p onclick="go()">See <a href="more">more</a>
      &mdash; <script>go()</script><iframe src="/film"></iframe><table><tr><td>1<td>2</table>]]></content:encoded>
  </item>
  <item>
    <guid>https://example.invalid/?p=2</guid><title>Episode 2: Vec&lt;T&gt;</title><link>/2</link>
    <dc:creator>Bo Ström</dc:creator><dc:date>2023-11-05T10:00:00Z</dc:date>
    <enclosure url="/2.mp3?token=1" type="audio/mpeg" length="1234"/>
    <itunes:image href="/2.jpg"/><itunes:summary>On the air.</itunes:summary>
  </item>
  <item>
    <guid isPermaLink="false">shared</guid><title>One of two</title>
    <media:content url="/small.jpg" medium="image" width="100"/>
    <media:content url="/large.jpg" medium="image" width="900"/>
  </item>
  <item>
    <guid isPermaLink="false">shared</guid><title>Two of two</title>
    <media:content url="/film.mp4" type="video/mp4" fileSize="99"/>
  </item>
</channel>
</rss>
