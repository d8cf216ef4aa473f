//! Abstracts of studies that never took place.

pub const EXAMPLES: [(&str, &str); 3] = [
    (
        "A clinical trial",
        "Poor sleep slows recovery after surgery, and hospital wards are rarely dark or quiet at night. \
         We aimed to find out whether earplugs and an eye mask shorten the stay after hip replacement. \
         In three hospitals, 412 adults were randomly assigned to receive a sleep kit or usual care. \
         The primary outcome was length of stay, and assessors were blinded to allocation. \
         Patients given the kit slept 41 min longer each night (95% CI 28 to 54). \
         Their median stay was 3.1 days, vs. 3.6 days with usual care (P = .02). \
         Falls were equally rare in the two groups. \
         A cheap sleep kit appears to speed recovery and could be offered routinely.",
    ),
    (
        "A field study",
        "Street lighting is spreading into farmland, but little is known about its effect on pollination by moths. \
         This study examined whether lit hedgerows set less fruit than dark ones. \
         We paired 24 lit and unlit hedges and counted moth visits and berries over two summers. \
         Pollen on trapped moths was identified by DNA barcoding. \
         Lit hedges received 38% fewer visits and bore 17% fewer berries. \
         The loss was halved where lamps were switched off at midnight. \
         These findings suggest that part-night lighting would protect much of the winter food of farmland birds.",
    ),
    (
        "With headings",
        "BACKGROUND AND AIMS: Many people stop taking statins within a year. \
         We tested whether a pharmacist's phone call keeps them on treatment.\n\
         METHODS: We linked the dispensing records of 9,870 new users in 61 pharmacies, 29 of which made such calls. \
         Models were adjusted for age, income and other medicines.\n\
         RESULTS: After 12 months, 68% of those called were still collecting their tablets, against 59% of the rest.\n\
         CONCLUSIONS: One early call was associated with better persistence. A randomised trial is warranted.\n\
         FUNDING: None.",
    ),
];
