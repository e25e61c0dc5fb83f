"""What to do at each level above `ok`, in the same words everywhere."""

from brimful.analysis.status import Level

ADVICE = {
    Level.NOTICE: "Plan a /compact at the next break in the work.",
    Level.WARNING: "Finish this step, then /compact and name what to keep.",
    Level.CRITICAL: "Run /compact now, naming what to keep.",
}
