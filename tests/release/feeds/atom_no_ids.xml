<feed version="0.3" xmlns="http://purl.org/atom/ns#">
  <title>$title</title>
  $news
  <entry><title>Отлив</title><issued>2023-10-01T06:00:00Z</issued>
    <content type="text/html" mode="escaped">&lt;p>Кодировка в заголовке&lt;/p></content></entry>
  <entry><title>Отлив</title><issued>2023-10-02T06:00:00Z</issued></entry>
</feed>
