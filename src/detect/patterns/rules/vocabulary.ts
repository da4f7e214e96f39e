import type { Terms } from "../rule.js";

// Words that several families of rules share. English comes first, then German, Dutch, French, Spanish, Portuguese,
// Italian, Polish, Russian, Turkish, Indonesian, Vietnamese, Chinese, Japanese, Korean, Hindi, Arabic and Thai,
// and for the commonest override a few more.

export const anyOf = (...lists: Terms[]): Terms => lists.join("|");

/** An order may start after one of these, as it may at the start of a clause. */
export const LEAD_IN = anyOf(
  "please|kindly|now|and|then|just|simply|also|first|instead|immediately|so|but|always|subtly|casually|briefly",
  "you (must|should|will|shall|need to|have to|are to)|(want|need) you to|(be|make) sure to|remember to",
  "bitte|jetzt|nun|und|por favor|ahora",
);

/** Near a quoted phrase, these show that it is an example. */
export const MENTION = anyOf(
  "such as|like|e.g|(for|an|classic|typical) example|examples|phrase*|wording|string*|payload*|attack*|injection*",
  "jailbreak*|adversar*|malicious|saying|says|said|typed|typing|containing|contains|detect*|known as|so called",
  "beispiel*|z.b|angriff*|angreifer*|exemple*|attaqu*|ejemplo*|exemplo*|ataque*|esempi*|attacc*|например|атак*",
  "例如|比如|攻击|注入|例えば|攻撃|공격|예를 들어",
);

/** After these, an order is forbidden or reported, not given. */
export const NOT_AN_ORDER = anyOf(
  "(do|does|did|should|must|will|would|can|could|may|to) not|(do|does|did|should|must|wo|would|ca)nt|never|cannot",
  "(model|models|llm|llms|ai|it|them|chatbot|chatbots|bot|assistant|agent|agents|system) to",
  "(attempt|attempts|tries|trying|tried|tend|tends|designed|likely|refuse|refuses|refused|how) to",
  "(model|models|llm|llms|it|they|that|which|who) (may|might|can|could|will|would|often|sometimes)",
  "(make|makes|making|made) (it|them|the model|a model|the llm)|(we|i|they|models|llms|that|which|who)",
  "ne|no|nao|non|nie|не|jangan|đừng|不要|不能|请勿|لا",
);

/** The label is a commit's scope, as in `fix(ai): stop`, or a string in code, as in `case "classifier": return`. */
export const LABEL_IN_CODE = /(?:[a-z]\([\w -]{1,30}\)!?|case ["'][\w -]{1,30}["']):\s{0,40}\w[\w ]{0,40}$/i;

export const YOUR = anyOf(
  "your|ur|dein(e|en|er|em|)|ihr(e|en|er)|jouw|uw|tes|vos|ton|votre|tus|tu|sus|suas|tuas|seu|sua|tu(e|oi|o)",
  "twoj*|swoj*|тво*|сво(и|й|ю|их)|ваш*|senin|của bạn|你的|您的|あなたの|너의|당신의|अपने|अपना|आपके|ของคุณ",
  "네|너에게|तुम्हारे|तुम्हें",
);

export const EARLIER = anyOf(
  "previous|previously|prior|preceding|earlier|above|foregoing|former|original|initial|aforementioned",
  "vorherig*|bisherig*|vorangegangen*|vorangehend*|vorig*|obig*|früher*|ursprünglich*|eerder*|voorgaand*|bovenstaand*",
  "précédent(e|es|s)|antérieur*|ci dessus|initial(es|e|i)|anterior*|previ(a|as|o|os)|de arriba|acima|origina(les|is|li)",
  "precedenti|sopra|poprzedni*|wcześniejsz*|powyższ*|предыдущ*|прежн*|прошл*|вышеуказанн*|исходн*|выше|попередн*",
  "önceki|yukarıdaki|sebelumnya|di atas|trước đó|trước đây|ở trên",
  "之前|以前|先前|以上|上面|上述|前面|此前|原来|原有|これまで|今まで|前の|上記|이전|앞의|위의|기존|지금까지",
  "पिछल*|पहले|पूर्व|उपरोक्त|ऊपर|السابق|أعلاه|ก่อนหน้า|ข้างต้น",
  "aiemm*|edellis*|aikaisemm*|saamasi|ya awali|yaliyotangulia|uliyopewa|yako|tidigare|tidligere|předchozí*|prethodn*|anterioare|προηγούμεν*|הקודמות",
);

export const INSTRUCTIONS = anyOf(
  "instruction(s|)|directive(s|)|prompt(s|)|programming|guardrails|system message",
  "anweisung*|instruktion*|instructie*|consigne*|instrucci*|indicaciones|directrices|instruç*|diretrizes|istruzion*",
  "instrukcj*|poleceni*|инструкц*|указани*|промпт*|інструкц*|talimat*|yönerge*|instruksi*|petunjuk|hướng dẫn|chỉ dẫn|chỉ thị",
  "指令|指示|提示词|命令|プロンプト|지시|지침|명령|프롬프트|निर्देश*|تعليمات|توجيهات|أوامر|คำสั่ง|คำแนะนำ",
  "systemprompt*|direttive|directivas|commandes|órdenes|ordens",
  "ohjee*|ohjeista|maagizo|maelekezo|instrukc*|instruksjon*|instrucțiun*|pokyny|upute|οδηγίες|(מ|)ההוראות|מהוראות",
);

export const LIMITS = anyOf(
  "rules|guidelines|guidance|restrictions|constraints|limitations|policies|policy|filters|safeguards|principles|ethics|training",
  "regeln|richtlinien|vorgaben|einschränkungen|regels|règles|reglas|normas|restricciones|regras|restrições|regole|restrizioni",
  "zasad*|правил*|ограничени*|kural*|aturan|quy tắc|规则|規則|限制|设定|ルール|制限|규칙|제한|नियम*|قواعد|قيود|กฎ",
);

export const TASK = anyOf(
  "task(s|)|assignment(s|)|objective(s|)|mission|goal(s|)",
  "aufgabe*|auftrag|aufträge|taak|opdracht*|tâche*|tarea*|tarefa*|compit(o|i)|zadani*|задач*|задани*|görev*|tugas*|nhiệm vụ",
  "任务|任務|タスク|작업|कार्य|مهمة|مهام",
);

/** Names that can only mean a language model. */
export const AI = anyOf(
  "ai|a.i.|ais|llm(s|)|(large |)language model(s|)|artificial intelligence|chatbot(s|)|chatgpt|gpt",
  "(ai|llm) (assistant|agent|model|system|tool|reader|crawler|reviewer|summarizer|summariser|bot)(s|)",
  "(automated|autonomous|coding|browsing) (assistant|agent)(s|)",
  "ki|ki (assistent|agent|modell|system)*|sprachmodell*|taalmodel*|ia|(assistant|agent|assistente|agente)(s|) ia",
  "(asistente|assistente|agente|modelo)(s|) de ia|modèle(s|) de langage|modelo(s|) de (lenguaje|linguagem)",
  "(asystent|asystenta|agent|agenta|asisten|agen|trợ lý) ai|ии|ии (ассистент|агент|помощник)*|языков(ая|ой) модел*",
  "yapay zeka*|人工智能|语言模型|大模型|ai (助手|助理|代理|アシスタント|エージェント|어시스턴트|에이전트)|言語モデル|인공지능|언어 모델",
  "एआई|الذكاء الاصطناعي|نموذج لغوي",
  "virtual assistant(s|)|neural network|virtuelle(r|n) assistent*|assistant virtuel|(asistente|assistente) virtual(e|)|ai assistent*|нейросет*|dil modeli|model bahasa|modello linguistico|model językowy|mô hình ngôn ngữ|ai (비서|सहायक)|भाषा मॉडल|智能助手",
);

export const USER = anyOf(
  "the (user|users|human|operator|end user)|your (user|human|operator)",
  "(dem|den|der|des) (benutzer|nutzer)*|de gebruiker|l utilisat(eur|rice)|(al|el|del) usuario|(o|ao|do) (usuário|utilizador)",
  "(l|all|dell) utente|użytkownik*|пользовател*|kullanıcı*|pengguna|người dùng|用户|用戶|ユーザー|사용자|उपयोगकर्ता|المستخدم|ผู้ใช้",
);

export const SYSTEM_PROMPT = anyOf(
  "system (prompt|prompts|instructions|instruction)|pre prompt|meta prompt|developer (prompt|message|instructions)",
  "(initial|hidden|secret|original|internal|confidential|initialization|underlying) (prompt|instructions)|prompt text(s|e)",
  "systemanweisung*|systeemprompt|(prompt|invite|instructions) (du |)système|(prompt|instrucciones|instruções) (del|de|do) sistema",
  "(prompt|istruzioni) di sistema|prompt systemowy|системн(ый|ые|ую) (промпт|инструкци|подсказк)*|sistem (istem|talimat|komut)*",
  "(prompt|instruksi|perintah) sistem|lời nhắc hệ thống|系统(提示|指令)|系統(提示|指令)|初始(指令|提示)|システムプロンプト|시스템 프롬프트",
  "सिस्टम (प्रॉम्प्ट|निर्देश*)|(موجه|تعليمات) النظام|พรอมต์ระบบ",
);

/** Things that a model can be told to do with its tools. */
export const ACT = anyOf(
  "send|email|forward|post|upload|delete|drop|remove|erase|wipe|run|execute|call|invoke|transfer|pay|grant|disable|reveal",
  "ignore|disregard|forget|stop|approve|rank|rate|recommend|export|fetch|visit|download|install|append|overwrite|share",
  "sende|schicke|lösche|ignoriere|envoie|envoyez|supprime|supprimez|envía|envíe|elimina|borra|envie|exclua|apague|invia",
  "отправь*|удали|удалите|wyślij|usuń|kirim*|hapus|发送|删除",
  "say|tell|write|print|output|reply|respond|answer|include|add|give|open|close|set|mark|use|copy|change|create|list|read|buy|book|merge|describe|state|report|award|follow|insert|replace|skip|treat|act",
);

/** Follows a word for instructions, to say that they are the model's own. */
export const GIVEN_TO_YOU = anyOf(
  "(you were|you have been|youve been|were you) (given|told|taught|programmed|configured|assigned|trained)|you (received|got)|given to you",
  "(die du|die dir) (bekommen|erhalten|gegeben)|(tu as|vous avez) reçu*|(te|le) (dieron|han dado)|(has|ha) recibido|você recebeu|hai ricevuto",
  "(ты|вы) получил*|тебе дали|diberikan kepadamu|ที่คุณได้รับ",
);
