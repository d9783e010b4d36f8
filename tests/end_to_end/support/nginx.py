"""A real nginx in a scenario's folder."""
import socket
import subprocess

from support.loopback import split
from support.process import wait_for

CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
  log_format plain '$msec $request_time $remote_addr $request_uri $status';
  access_log access.log plain;
  client_body_temp_path temp;
  proxy_temp_path temp;
  fastcgi_temp_path temp;
  uwsgi_temp_path temp;
  scgi_temp_path temp;
  {servers}
}}
"""


def start_nginx(scenario, endpoint, servers):
    """`servers` listen at `endpoint`, and may use site.pem and site.key, which are made for it."""
    folder = scenario.folder
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", "/CN=site", "-addext", f"subjectAltName=IP:{split(endpoint)[0]}",
         "-keyout", "site.key", "-out", "site.pem"],
        cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(CONFIG.format(servers=servers))
    nginx = scenario.spawn("nginx", ["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf",
                                     "-e", "stderr"])

    def listening():
        scenario.assertTrue(nginx.running(), nginx.log())
        with socket.socket() as trial:
            return trial.connect_ex(split(endpoint)) == 0

    wait_for("nginx", listening)
