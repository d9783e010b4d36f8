#include "web/public/language.hpp"

namespace serene {

// A line break inside a Japanese sentence would show as a space, so this is no raw string.
const Language japanese{
    .code = "ja",
    .own_name = "日本語",
    .list_separator = "、",
    .time_units = {{{"{}日", "{}日"}, {"{}時間", "{}時間"}, {"{}分", "{}分"}, {"{}秒", "{}秒"}}},
    .columns = {"リクエスト", "従う Disallow", "Crawl-delay", "送信元"},
    .purposes = {"フィード（定期取得）", "フィード（初回登録）", "アイコン（初回登録）",
                 "アイコン（定期取得）", "記事ページ", "フィード（プレビュー）",
                 "フィード（カタログ審査）", "WebSub ハブ"},
    .disallow = {"確認しない", "{name} のみ", "{name}、なければ *"},
    .crawl_delay = {"待たない", "最大{delay_cap}", "指定どおり"},
    .address = {"不定", "下記の一覧"},
    .body =
        "<h1>{name} のボットについて</h1>"
        "<p class=\"lead\">{name} の利用者からの依頼に応じて、フィードを取得しています。"
        "購読者が何人いても、取得は共通の1回だけです。"
        "サイトをクロールしたり、記事内のリンクをたどったりすることはありません。</p>"
        "<p><a href=\"#blocking\">アクセスを減らす・止めるには</a></p>"
        "<p>すべてのリクエストで、次のように名乗ります。</p>"
        "<pre>User-Agent: {user_agent}</pre>"

        "<h2 id=\"blocking\">アクセスを減らす・止めるには</h2>"
        "<p>以下のうち必要な行を、"
        "サイトのルートにある <code>/robots.txt</code> に追加してください。</p>"
        "<p>定期的なリクエストの間隔を空けるには、次のように記述します。</p>"
        "<pre>User-agent: {name}\nCrawl-delay: {delay_example}</pre>"
        "<p>フィードを含めて停止するには、次のように記述します。</p>"
        "<pre>User-agent: {name}\nDisallow: /</pre>"
        "<p>変更は{robots_lifetime}以内に反映されます。</p>"

        "<h2>取得する内容と頻度</h2><dl>"
        "<dt>フィード</dt>"
        "<dd>更新の頻度に合わせて、通常は{min_interval}から{max_interval}の間隔で取得します。"
        "リーダーアプリから指定があったフィードは、最短{shortest_interval}の間隔で取得します。"
        "<code>ETag</code> と <code>Last-Modified</code> を送り返すため、"
        "変更がなければ 304 "
        "の応答だけで済みます。このほか、初回登録のとき、カタログ掲載の審査のとき、"
        "保存済みの記事がないフィードがプレビューされたときにも取得します。</dd>"
        "<dt>記事ページ</dt>"
        "<dd>画像のない記事に限り、<code>og:image</code> を調べるために通常1回だけ取得します。"
        "読み込む HTML は最大 {page_size} で、画像そのものはダウンロードしません。</dd>"
        "<dt>サイトのアイコン</dt>"
        "<dd>フィードで指定されたものを取得します。指定がなければ {icon_paths} の順に探します。"
        "再確認は{icon_lifetime}後です。</dd>"
        "{websub}<dt>robots.txt</dt>"
        "<dd>取得した内容を{robots_lifetime}のあいだ保持します。</dd></dl>"

        "<p>1つのホスト名へのリクエストは常に1件ずつです。"
        "同じ IP アドレスを共有する名前がいくつあっても、"
        "そのアドレスへのリクエストは同時に{address_connections}件、"
        "1秒あたり{address_rate}件までです。</p>"
        "<h2>サイトに障害があるとき</h2><ul>"
        "<li>同じサイトやアドレスの複数の名前が過負荷のときは、"
        "そのすべてに対して間隔を空けます。</li>"
        "<li>フィードの取得に失敗すると、{first_backoff}以上待ちます。"
        "失敗が続くたびに待ち時間を2倍にし、最長{longest_backoff}まで延ばします。"
        "429 の場合は <code>Retry-After</code> の経過も待ちます。</li>"
        "<li>404 "
        "などの恒久的なエラーを返したページには、{page_verdict}のあいだアクセスしません。</li>"
        "<li>一時的なエラーを返したページは、およそ{retries}の間隔で最大{retry_count}回再試行し、"
        "その後は{page_rest}以上休止します。</li>"
        "<li>そのエラーが 429 または 503 の場合、休止期間は <code>Retry-After</code> に従います"
        "（最長{throttled_rest}）。指定がなければ{throttled_rest}です。</li></ul>"

        "<h2>robots.txt</h2>"
        "<p>フィードは利用者の依頼で取得するため、<code>*</code> に対する <code>Disallow</code> "
        "では"
        "停止しません。<code>{name}</code> を指定すると停止します。"
        "サーバーエラーで robots.txt を読めない場合は、許可されたものとして扱います。</p>"
        "{purposes}"

        "<h2>本物のボットか確かめるには</h2>"
        "<p>ユーザーエージェントは誰でもまねできるため、すべてのリクエストに Web Bot Auth"
        "（HTTP Message Signatures、RFC 9421）で署名しています。公開鍵は {directory} "
        "にあります。</p>"
        "<p>フィードの定期取得、プレビュー、記事ページの取得は、次のアドレスから行います。"
        "同じ一覧を {ip_list} でも公開しています。</p>"
        "<pre>{addresses}</pre>",
    .websub =
        "<dt>WebSub ハブ</dt>"
        "<dd>フィードにハブが指定されている場合や、プラットフォームがハブを公開している場合は、"
        "そのハブに更新の通知を依頼します。"
        "通知を受けると、上記の間隔を待たずにフィードを取得することがあります。"
        "更新がまだ反映されていなければ、最大2回まで取得し直します。"
        "続けて届いた通知は1回の取得にまとめ、新しい記事がないたびに待ち時間を延ばします。</dd>",
    .contact =
        "<h2>お問い合わせ</h2>"
        "<p>ボットについてお困りの場合や、一時停止をご希望の場合はご連絡ください：{contact}</p>"};

}  // namespace serene
