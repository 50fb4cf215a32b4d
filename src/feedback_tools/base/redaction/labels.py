"""The words that say a secret is near, as patterns for text in small letters."""

PASSWORD = (
    r"pass(?:word|wd|phrase|wort|code|ord)|kennwort|wachtwoord|l[öo]senord|adgangskode|salasana|has[łl]o|\bheslo|jelszó"
    r"|senha|palavra-passe|contrase[ñn]a|mot de passe|\bmdp\b|\bparol[ae]|[şs]ifre|kata sandi|mật khẩu|парол[ьяие]"
    r"|κωδικ|סיסמ|كلمة (?:ال)?(?:مرور|سر)|رمز|पासवर्ड|পাসওয়ার্ড|รหัสผ่าน|密[码碼]|口令|パスワード|비밀번호|비번|암호"
)
SHORT_PASSWORD = (
    r"(?<![a-z$])(?:pw|pwd|psw|psk|creds|clave|identified (?:with \w+ )?by|community(?= string|[:=])"
    r"|secure string|access code)\b|(?<!tests )(?<!multi-)\bpass\b(?=\W*$| is | for )"
)
KEY = (
    r"secret|token(?!i[sz])|credential|bearer|authorization|(?:api|app|auth|access)key|\b(?:auth|pat|hmac|totp|2fa|sid)\b"
    r"|cookie|sess(?:ion)?id|\bsession(?==)|[?&-]sig(?:nature)?(?==)|segredo|geheim|jeton|токен|секрет|トークン|シークレット"
    r"|令牌|密[钥鑰]|秘钥|金鑰|토큰|시크릿|टोकन|توكن"
)
# It has many other senses, so it counts only for what looks like nothing else.
BARE_KEY = (
    r"\bkeys?\b|schl[üu]ssel|\bcl[ée]f?\b|chave|chiave|sleutel|klucz|nyckel|anahtar|kunci|khóa|ключ|キー|키|مفتاح|कुंजी"
)
LOGIN = (
    r"\b(?:log|sign)(?:ged|ed|ging|s)?[ -]?(?:in|on)|authenticat|\bconnect|\buser ?(?:name)?\b|\baccount\b|\badmin"
    r"|\broot\b|\bauth\b|\bwi-?fi\b|\bssid\b|\bunlock|\b(?:en|de)crypt|\bsudo\b|\s-u\b|anmeld|einlogg|zugang"
    r"|benutzer|usu[aá]rio|utilisateur|identifiant|utente|kullanıcı|логин|账[号户]|登录|ログイン|계정|로그인|\w@[a-z-]+\."
)
PIN = (
    r"(?-i:(?<![A-Z])PIN)(?![a-z])|\bpin(?= ?(?:code|is|[:=]))|\b(?:otp|cv[vc])\b|пин|暗証番号|验证码"
    r"|\bunlocks? with|\b(?:door|alarm|gate|unlock|access|security|verification|2fa)(?: \w{1,9})? code"
)
CODES = r"(?:recovery|backup|scratch|2fa|mfa|activation)[ _-](?:code|key)s?|(?:licen[cs]e|product)[ _-]?key|恢复码"
PHRASE = r"pass ?phrase|(?:seed|recovery|secret|backup)[ _-](?:phrase|words)|mnemonic|wallet seed|助记词|сид-фраза"

# What leads from a label to its value.
LINK = (
    r"[:=：→—–>|是为為はが는은]|\s-|'s\b|\b(?:is|are|was|to|now|being|it's|be|ist|lautet|est|es|é|è|är|er|jest|je|adalah|là|это|теперь"
    r"|هي|هو|है)\b"
)
# Before "key" or "token", these make it no secret.
OTHER_SENSE = (
    r"\b(?:cache|idempotency|partition|primary|foreign|sort|public|publishable|pub|host|gpg|pgp|object|s3|redis|storage"
    r"|translation|i18n|dedup\w*|lookup|row|routing|shard|unique|flag|issue|project|query|react|map|design|colou?r|css"
    r"|theme|page|next|continuation|pagination|cursor|default|max|tests?)[ -]$"
)
# After a label, these say that the value is something else.
OTHER_THING = (
    r"\b(?:commit|sha\d*|md5|hash(?:ed|ing|er)?|digest|checksum|fingerprint|thumbprint|etag|ids?|uuid|kid|revision|version"
    r"|tag|branch|build|ticket|trace|model|name[ds]?|called|file|path|dir|url|(?<!, )type|policy|algorithm|cipher"
    r"|length|ttl|field|class|function|format|pattern|regex|prefix|port|host|server|database|bucket|region"
    r"|user|username|ssid|ref|doc|encoder|prompt)\b"
)
# No passphrase is made of these.
GRAMMAR = (
    r"\b(?:the|and|for|not|are|was|you|its|has|via|per|in|on|of|to|is|by|a|an|or|with|from|that|this|only|never|must|when"
    r"|then|each|your|here|should|always|kept|sent|used|stored|see|ask|auto|generated)\b"
)
