#include "web/public/language.hpp"

namespace serene {

const Language english{
    .code = "en",
    .own_name = "English",
    .list_separator = ", ",
    .time_units = {{{"{} day", "{} days"},
                    {"{} hour", "{} hours"},
                    {"{} minute", "{} minutes"},
                    {"{} second", "{} seconds"}}},
    .columns = {"Request", "Disallow rules obeyed", "Crawl-delay", "Address"},
    .purposes = {"A feed, on schedule", "A feed, when first added", "An icon, when first added",
                 "An icon, on schedule", "An article page", "A feed, for a preview",
                 "A feed, for our catalogue", "A WebSub hub"},
    .disallow = {"Not checked", "{name} only", "{name}, or else *"},
    .crawl_delay = {"Not waited for", "Up to {delay_cap}", "In full"},
    .address = {"Any", "Listed below"},
    .body = R"(
<h1>The {name} bot</h1>
<p class="lead">We fetch your feed because someone asked to read it in {name}. One fetch serves all
of its subscribers. We do not crawl, and we follow no link in your articles.</p>
<p><a href="#blocking">How to slow or block us</a></p>
<p>Every request introduces itself like this:</p>
<pre>User-Agent: {user_agent}</pre>

<h2 id="blocking">Slowing or blocking us</h2>
<p>Put the lines that you need in the file <code>/robots.txt</code>, at the root of your site.</p>
<p>To space our scheduled requests further apart:</p>
<pre>User-agent: {name}
Crawl-delay: {delay_example}</pre>
<p>To stop them, feeds included:</p>
<pre>User-agent: {name}
Disallow: /</pre>
<p>Changes take effect within {robots_lifetime}.</p>

<h2>What we fetch, and how often</h2>
<dl>
<dt>Feeds</dt>
<dd>Usually at intervals of {min_interval} to {max_interval}, following how often you post. Where
the reader application asks for it, a feed may be polled at intervals as short as
{shortest_interval}. We send your <code>ETag</code> and <code>Last-Modified</code> back, so an
unchanged feed costs you only a 304. A feed is also fetched when it is first added, when we check it
for our catalogue, and when someone previews it and we hold none of its entries.</dd>
<dt>Article pages</dt>
<dd>Only for an entry with no image, and normally once, to find its <code>og:image</code>. We read
at most {page_size} of HTML and do not download the image.</dd>
<dt>Site icons</dt>
<dd>The one that your feed declares, or else the first of {icon_paths}. We look again after
{icon_lifetime}.</dd>
{websub}<dt>robots.txt</dt>
<dd>We keep a copy for {robots_lifetime}.</dd>
</dl>

<p>A host name gets one request at a time. However many names share an IP address, it gets at most
{address_connections} requests at once and {address_rate} in a second.</p>

<h2>When your site has trouble</h2>
<ul>
<li>If several names of one site or address are overloaded, we slow down for them all.</li>
<li>After a failed poll we wait at least {first_backoff}. The wait doubles with each further
failure, up to {longest_backoff}. After a 429 we also wait out your <code>Retry-After</code>.</li>
<li>A page with a permanent error, such as 404, is left alone for {page_verdict}.</li>
<li>A page with a temporary error is retried at most {retry_count} times, after pauses of about
{retries}. Then it rests for at least {page_rest}.</li>
<li>If that error is 429 or 503, the rest lasts as long as your <code>Retry-After</code>, up to
{throttled_rest}, or the full {throttled_rest} if you send none.</li>
</ul>

<h2>robots.txt</h2>
<p>A <code>Disallow</code> for <code>*</code> never stops a feed, because a person asked for it.
One for <code>{name}</code> does. If a server error keeps us from reading robots.txt, we take the
request as allowed.</p>
{purposes}

<h2>Making sure it is us</h2>
<p>Anyone can copy a user agent, so we sign every request with Web Bot Auth (HTTP Message
Signatures, RFC 9421). Our public keys are at {directory}.</p>
<p>Polls, previews and page requests come from these addresses, which are also in {ip_list}:</p>
<pre>{addresses}</pre>
)",
    .websub = R"(<dt>WebSub hubs</dt>
<dd>If your feed names a hub, or its platform documents one, we ask that hub to tell us of changes.
We then poll the feed soon
after each notice, which may be sooner than the intervals above, and up to twice more if the change
is not there yet. Notices that come close together share one poll, and we wait longer after each
one that brings nothing new.</dd>
)",
    .contact = R"(
<h2>Contact</h2>
<p>If the bot causes you trouble, or you want it paused, tell us: {contact}</p>
)"};

}  // namespace serene
