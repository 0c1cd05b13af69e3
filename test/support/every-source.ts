import { generateKeyPairSync } from 'node:crypto';

/** A project with an entry of each type, whose addresses are all this loopback port. Each secret holds `hush`. */
export function everySource(port: number) {
  const url = `http://127.0.0.1:${port}`;
  const pem = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  });
  const account = {
    type: 'service_account',
    project_id: 'demo',
    private_key_id: 'hush',
    private_key: pem,
    client_email: 'demo@example.com',
    client_id: '1',
    token_uri: `${url}/token`,
  };
  const login = `host: 127.0.0.1, port: ${port}, user: me, password: hush-password`;
  const s3 = `s3: { region: us-east-1, access_key: hush-id, secret_key: hush-key, endpoint: "${url}" }`;
  return {
    'key.json': JSON.stringify(account, undefined, 2),
    'key.pem': pem,
    'ldk.yaml': `catalogs:
  on_s3: { type: iceberg, uri: "${url}", warehouse: "s3://bucket/lake", token: hush-token, ${s3} }
  on_abfss: { type: iceberg, uri: "${url}", credential: "me:hush", abfss: { access_key: hushhush } }
  on_gcs: { type: iceberg, uri: "${url}", gcs: { key_file: key.json, project: demo } }
  pg: { type: postgres, ${login}, database: erp }
  my: { type: mysql, ${login} }
  ms: { type: sqlserver, ${login}, database: erp, encrypt: false }
  snow: { type: snowflake, ${login}, account: acme, database: d, role: r, warehouse: w }
  snow_key: { type: snowflake, host: 127.0.0.1, port: ${port}, user: me, private_key_file: key.pem, account: acme, database: d }
  big: { type: bigquery, project: demo, key_file: key.json }
  delta: { type: delta, metastore: "thrift://127.0.0.1:${port}", ${s3} }
`,
  };
}
