import { shellWord } from '../../core/command-text.ts';
import type { Flag, Menu } from './menu.ts';

// Every script first walks the words typed so far to find its menu, passing over the values of flags.

export const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript } as const;

function bashScript(menus: readonly Menu[]): string {
  const offer = (words: readonly string[]): string =>
    `COMPREPLY=($(compgen -W ${shellWord(words.join(' '))} -- "$current"))`;
  const files =
    'compopt -o filenames 2>/dev/null; local IFS=$\'\\n\'; COMPREPLY=($(compgen -f -- "$current"))';
  const arms = menus.flatMap((menu) => [
    ...valued(menu).map(
      ({ names, value }) =>
        `    ${patterns(menu, names)}) ${value?.isFile ? files : offer(value?.choices ?? [])} ;;`,
    ),
    `    ${shellWord(`${menu.path}:-`)}) ${offer(menu.flags.flatMap(({ names }) => names))} ;;`,
    `    ${shellWord(`${menu.path}:`)}) ${menu.takesFiles ? files : offer([...menu.commands.map(({ name }) => name), ...menu.choices])} ;;`,
  ]);
  return `_ldk() {
  local menu= flag= word current=\${COMP_WORDS[COMP_CWORD]}
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == = ]] && continue
${walk(menus)}
  done
  [[ $current == = ]] && current=
  [[ -z $flag && $current == -* ]] && flag=-
  case "$menu:$flag" in
${arms.join('\n')}
  esac
}
complete -F _ldk ldk`;
}

function zshScript(menus: readonly Menu[]): string {
  const describe = (items: readonly string[]): string => `items=(${items.map(shellWord).join(' ')})`;
  const arms = menus.flatMap((menu) => [
    ...valued(menu).map(
      ({ names, value }) =>
        `    ${patterns(menu, names)}) ${value?.isFile ? '_files; return' : describe(value?.choices ?? [])} ;;`,
    ),
    `    ${shellWord(`${menu.path}:-`)}) ${describe(menu.flags.flatMap(({ names, help }) => names.map((name) => `${name}:${help}`)))} ;;`,
    `    ${shellWord(`${menu.path}:`)}) ${menu.takesFiles ? '_files; return' : describe([...menu.commands.map(({ name, help }) => `${name}:${help}`), ...menu.choices])} ;;`,
  ]);
  return `#compdef ldk
_ldk() {
  local menu= flag= word items
  for word in \${words[2,CURRENT-1]}; do
${walk(menus)}
  done
  [[ -z $flag && $PREFIX == --*=* ]] && flag=\${PREFIX%%=*} && compset -P '*='
  [[ -z $flag && $PREFIX == -* ]] && flag=-
  case "$menu:$flag" in
${arms.join('\n')}
  esac
  _describe ldk items
}
if [[ $funcstack[1] == _ldk ]]; then _ldk "$@"; else compdef _ldk ldk; fi`;
}

function fishScript(menus: readonly Menu[]): string {
  const lines = menus.flatMap(({ path, commands, choices, takesFiles, flags }) => {
    const complete = `complete -c ldk -n ${fishWord(`__ldk_in "${path}"`)}`;
    return [
      ...commands.map(({ name, help }) => `${complete} -a ${name} -d ${fishWord(help)}`),
      ...(choices.length > 0 ? [`${complete} -a ${fishWord(choices.join(' '))}`] : []),
      ...(takesFiles ? [`${complete} -F`] : []),
      ...flags.map(({ names, help, value }) => {
        const spellings = names.map((name) => name.replace(/^--/, '-l ').replace(/^-(?=\w$)/, '-s '));
        const takes = value && (value.isFile ? '-r -F' : `-x -a ${fishWord(value.choices.join(' '))}`);
        return [complete, ...spellings, takes, '-d', fishWord(help)].filter(Boolean).join(' ');
      }),
    ];
  });
  return `function __ldk_in
  set -l menu ''
  set -l flag ''
  for word in (commandline -opc)[2..-1]
    if test -n "$flag"
      set flag ''
    else if contains -- "$menu:$word" ${menus.flatMap(valuedKeys).map(fishWord).join(' ')}
      set flag $word
    else if contains -- "$menu:$word" ${menus.flatMap(commandKeys).map(fishWord).join(' ')}
      set menu (string trim -- "$menu $word")
    end
  end
  test "$menu" = "$argv[1]"
end
complete -c ldk -f
${lines.join('\n')}`;
}

/** For bash and zsh alike. It leaves in `flag` the one whose value is being typed. */
function walk(menus: readonly Menu[]): string {
  return `    if [[ -n $flag ]]; then flag=; continue; fi
    case "$menu:$word" in
      ${menus.flatMap(valuedKeys).map(shellWord).join('|')}) flag=$word ;;
      ${menus.flatMap(commandKeys).map(shellWord).join('|')}) menu="\${menu:+$menu }$word" ;;
    esac`;
}

function valued({ flags }: Menu): Flag[] {
  return flags.filter(({ value }) => value);
}

function valuedKeys(menu: Menu): string[] {
  return valued(menu).flatMap(({ names }) => names.map((name) => `${menu.path}:${name}`));
}

function commandKeys({ path, commands }: Menu): string[] {
  return commands.map(({ name }) => `${path}:${name}`);
}

function patterns({ path }: Menu, names: readonly string[]): string {
  return names.map((name) => shellWord(`${path}:${name}`)).join('|');
}

function fishWord(text: string): string {
  return `'${text.replace(/['\\]/g, '\\$&')}'`;
}
