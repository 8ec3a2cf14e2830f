"""The roles of columns, with their usual titles."""

from gym_bandits.data.columns import Role

CUMULATIVE = r"(cum|cumulative|running( total)?( of)?) "
_COUNT = rf"({CUMULATIVE})?((total|unique|n|num|number of|# of) )?"
_PEOPLE = "(visitors|users|sessions|recipients)"

NAME = Role(
    "variant",
    "--name-column",
    r"name|headline|subject( line)?|treatment|label|ad|creative"
    r"|((test|ab|experiment) )?(variant|variation|version|arm|group|bucket)( name)?",
)
VISITORS = Role(
    "visitors",
    "--visitors-column",
    rf"{_COUNT}({_PEOPLE}|visits|impressions|views|sent|trials|exposures)",
)
CONVERSIONS = Role(
    "conversions",
    "--conversions-column",
    rf"{_COUNT}(conversions?|converted( {_PEOPLE})?|click(s|ed)?|success(es)?|orders"
    r"|purchase[sd]?|sign ?ups)",
)
FAILURES = Role("failures", "--failures-column")
VALUE = Role("amount", "--value-column", "revenue")
SQUARES = Role("sum of squares", "--squares-column", "sum of squares")
PERIOD = Role(
    "period", "--period-column", "period|day|date|week|month|batch|time ?stamp|date ?time"
)
ID = Role("visitor's id", "--id-column", "((user|visitor|customer|client|u) ?)?id|user|visitor")

ARM = Role("arm", "--arm-column", "arm|treatment|group|treatment (arm|group)|allocation")
GOOD_OUTCOMES = "success(ful)?|cured?|recovered|respon(se|ded|der)|survived|alive|improved|healed"
OUTCOME = Role("outcome", "--outcome-column", f"outcome|result|{GOOD_OUTCOMES}")
PATIENT = Role(
    "patient's id", "--id-column", "((patient|subject|participant|u?subj) ?)?id|patient|participant"
)

LABEL = Role("class", "label=", "label|class|target")
ROW_ID = Role("id", "drop=", r"(.* )?(id|index|key)|\w+id")
ORDER = Role(
    "order of enrolment",
    "--order-column",
    "order|sequence|date|day|(enrol?lment|randomi[sz]ation)( (order|date|day|number))?|enrolled",
)
