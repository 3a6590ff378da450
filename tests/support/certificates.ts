/** Makes `ca.crt`, an unrelated `other.crt`, and from the first a `server.crt` for `name` and a `client.crt` for the user hanzo. */
export function makeCertificates(folder: string, name = "IP:127.0.0.1") {
  const make = (file: string, subject: string, ...more: string[]) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", `${file}.key`];
    const args = ["req", "-x509", ...key, "-days", "2", "-subj", `/CN=${subject}`, "-out", `${file}.crt`, ...more];
    const { success, stderr } = new Deno.Command("openssl", { args, cwd: folder }).outputSync();
    if (!success) throw new Error(new TextDecoder().decode(stderr));
    const { uid, gid } = Deno.statSync(folder);
    Deno.chownSync(`${folder}/${file}.key`, uid, gid);
  };
  const signed = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"];
  make("ca", "Test CA");
  make("other", "Other CA");
  make("server", "server", ...signed, "-addext", `subjectAltName=${name}`);
  make("client", "hanzo", ...signed);
}
