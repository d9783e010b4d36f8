#include "web/public/language.hpp"

namespace serene {

const Language spanish{
    .code = "es",
    .own_name = "Español",
    .list_separator = ", ",
    .time_units = {{{"{} día", "{} días"},
                    {"{} hora", "{} horas"},
                    {"{} minuto", "{} minutos"},
                    {"{} segundo", "{} segundos"}}},
    .columns = {"Solicitud", "Reglas Disallow respetadas", "Crawl-delay", "Dirección"},
    .purposes = {"Feed, consulta periódica", "Feed, al añadirlo", "Icono, al añadir el feed",
                 "Icono, consulta periódica", "Página de un artículo",
                 "Feed, para una vista previa", "Feed, para nuestro catálogo", "Hub de WebSub"},
    .disallow = {"No se consultan", "Solo {name}", "{name} o, si falta, *"},
    .crawl_delay = {"No se espera", "Hasta {delay_cap}", "Completo"},
    .address = {"Cualquiera", "De la lista"},
    .body = R"(
<h1>El bot de {name}</h1>
<p class="lead">Descargamos su feed porque alguien ha pedido leerlo en {name}. Una sola descarga
sirve a todos sus suscriptores. No rastreamos su sitio ni seguimos los enlaces de sus artículos.</p>
<p><a href="#blocking">Cómo frenarnos o bloquearnos</a></p>
<p>Cada solicitud se identifica así:</p>
<pre>User-Agent: {user_agent}</pre>

<h2 id="blocking">Cómo frenarnos o bloquearnos</h2>
<p>Añada las líneas que necesite al archivo <code>/robots.txt</code>, en la raíz de su sitio.</p>
<p>Para espaciar más nuestras solicitudes periódicas:</p>
<pre>User-agent: {name}
Crawl-delay: {delay_example}</pre>
<p>Para detenerlas, incluidas las de los feeds:</p>
<pre>User-agent: {name}
Disallow: /</pre>
<p>Los cambios surten efecto en un plazo de {robots_lifetime}.</p>

<h2>Qué descargamos y con qué frecuencia</h2>
<dl>
<dt>Feeds</dt>
<dd>Normalmente, a intervalos de entre {min_interval} y {max_interval}, según su ritmo de
publicación. Si la aplicación de lectura lo pide, el intervalo de un feed puede bajar hasta
{shortest_interval}. Le devolvemos sus <code>ETag</code> y <code>Last-Modified</code>, así que un
feed sin cambios solo le cuesta un 304. También descargamos un feed cuando se añade por primera vez,
cuando lo revisamos para nuestro catálogo y cuando alguien pide una vista previa y no tenemos
ninguna de sus entradas.</dd>
<dt>Páginas de artículos</dt>
<dd>Solo si la entrada no tiene imagen, y normalmente una vez, para buscar su
<code>og:image</code>. Leemos como máximo {page_size} de HTML y no descargamos la imagen.</dd>
<dt>Iconos del sitio</dt>
<dd>El que declare su feed o, si no hay ninguno, el primero de {icon_paths}. Volvemos a comprobarlo
al cabo de {icon_lifetime}.</dd>
{websub}<dt>robots.txt</dt>
<dd>Guardamos una copia durante {robots_lifetime}.</dd>
</dl>

<p>Cada nombre de host recibe una sola solicitud a la vez. Por muchos nombres que compartan una
dirección IP, esta recibe como máximo {address_connections} solicitudes a la vez y {address_rate}
por segundo.</p>

<h2>Si su sitio tiene problemas</h2>
<ul>
<li>Si varios nombres de un mismo sitio o dirección están sobrecargados, reducimos el ritmo para
todos.</li>
<li>Tras una consulta fallida esperamos al menos {first_backoff}. La espera se duplica con cada
nuevo fallo, hasta {longest_backoff}. Tras un 429 respetamos además su
<code>Retry-After</code>.</li>
<li>Una página con un error permanente, como 404, no se vuelve a pedir en {page_verdict}.</li>
<li>Una página con un error temporal se reintenta como máximo {retry_count} veces, tras pausas de
aproximadamente {retries}. Después la dejamos descansar al menos {page_rest}.</li>
<li>Si ese error es 429 o 503, el descanso dura lo que indique su <code>Retry-After</code>, hasta
{throttled_rest}, o {throttled_rest} si no lo envía.</li>
</ul>

<h2>robots.txt</h2>
<p>Un <code>Disallow</code> para <code>*</code> nunca detiene un feed, porque lo ha pedido una
persona. Uno para <code>{name}</code>, sí. Si un error del servidor nos impide leer robots.txt,
consideramos permitida la solicitud.</p>
{purposes}

<h2>Cómo comprobar que somos nosotros</h2>
<p>Cualquiera puede copiar un agente de usuario, por eso firmamos cada solicitud con Web Bot Auth
(HTTP Message Signatures, RFC 9421). Nuestras claves públicas están en {directory}.</p>
<p>Las consultas periódicas, las vistas previas y las solicitudes de páginas salen de estas
direcciones, que también figuran en {ip_list}:</p>
<pre>{addresses}</pre>
)",
    .websub = R"(<dt>Hubs de WebSub</dt>
<dd>Si su feed indica un hub, o su plataforma documenta uno, le pedimos a ese hub que nos avise de
los cambios. Consultamos
entonces el feed poco después de cada aviso, aunque no hayan pasado los intervalos anteriores, y
hasta dos veces más si el cambio aún no aparece. Los avisos muy seguidos comparten una sola
consulta, y esperamos más tras cada uno que no trae novedades.</dd>
)",
    .contact = R"(
<h2>Contacto</h2>
<p>Si el bot le causa problemas o quiere que lo pausemos, escríbanos: {contact}</p>
)"};

}  // namespace serene
