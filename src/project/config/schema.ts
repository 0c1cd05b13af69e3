import * as z from 'zod';
import { ttlMs } from '../../core/time.ts';
import { attempt } from '../problems.ts';
import { anyValue, flag, listOf, mapping, section, someText, text, wholeNumber } from '../yaml/schema.ts';

const names = listOf(text.transform((name) => name.toLowerCase())).default([]);
const ttl = text.refine(isTtl, "must be a length of time, such as 'in 7 days'").default('in 1 week');

/** Allowed and never read, because they change no result. */
export const TOOLING_KEYS = [
  // Where the other engines keep their physical tables. Readers see the same names and rows.
  ...['vde', 'virtual_environment_mode', 'physical_schema_mapping', 'physical_schema_override'],
  ...['physical_table_naming_convention'],
  // The other engines' own tooling.
  ...['project', 'username', 'users', 'notification_targets', 'cicd_bot', 'run', 'format', 'ui'],
  ...['migration', 'janitor', 'log_limit', 'cache_dir', 'env_vars', 'infer_python_dependencies'],
  ...['default_test_connection', 'default_scheduler', 'disable_anonymized_analytics'],
  // Vulcan's description of the data product, and its services.
  ...['description', 'display_name', 'tenant', 'version', 'alignment', 'discoverable', 'domain'],
  ...['tags', 'terms', 'metadata', 'reference_links'],
  ...['analytics', 'openlineage', 'transpiler', 'graphql', 'object_store', 'heimdall'],
] as const;

export const configSchema = section({
  name: text.optional(),
  gateways: mapping.optional(),
  gateway: mapping.optional(),
  default_gateway: text.optional(),
  variables: mapping.optional(),
  ignore_patterns: listOf(someText).default([]),
  default_target_environment: text.default('prod'),
  snapshot_ttl: ttl,
  environment_ttl: ttl,
  pinned_environments: names,
  time_column_format: text.default('%Y-%m-%d'),
  model_naming: section({ infer_names: flag.default(false) }).optional(),
  linter: section({
    enabled: flag.default(false),
    rules: names,
    warn_rules: names,
    ignored_rules: names,
    // How SQLMesh caches its work.
    ...anyValue('use_project_index'),
  }).optional(),
  // Read only when the models are.
  ...anyValue('model_defaults', 'before_all', 'after_all', 'default_connection'),
  ...anyValue('allow_reciprocal_joins', 'metric_join_path', 'after_authorize'),
  ...anyValue('environment_suffix_target', 'environment_catalog_mapping'),
  // Refused then, unless they hold their defaults.
  ...anyValue('gateway_managed_virtual_layer', 'loader', 'loader_kwargs', 'dbt', 'plan'),
  ...anyValue(...TOOLING_KEYS),
});

export const gatewaySchema = section({
  connection: mapping.optional(),
  state_connection: mapping.optional(),
  variables: mapping.optional(),
  ...anyValue('model_defaults', 'test_connection', 'scheduler', 'state_schema'),
});

export const trinoConnectionSchema = section({
  concurrent_tasks: wholeNumber.pipe(z.number().min(1)).default(4),
  register_comments: flag.default(true),
  session_properties: mapping.optional(),
  ...anyValue('type', 'catalog', 'timezone', 'timestamp_mapping'),
  // How to reach a cluster, which the local one never needs.
  ...anyValue(
    'host',
    'port',
    'user',
    'password',
    'http_scheme',
    'method',
    'verify',
    'cert',
    'roles',
    'source',
  ),
  ...anyValue('http_headers', 'retries', 'jwt_token', 'client_certificate', 'client_private_key', 'pre_ping'),
  ...anyValue('impersonation_user', 'keytab', 'principal', 'service_name', 'hostname_override', 'delegate'),
  ...anyValue('mutual_authentication', 'force_preemptive', 'sanitize_mutual_error_response', 'pretty_sql'),
  ...anyValue('schema_location_mapping', 'catalog_type_overrides', 'schema_differ_overrides', 'krb5_config'),
});

function isTtl(value: string): boolean {
  return attempt([], () => ttlMs(value)) !== undefined;
}
