from urllib.parse import urlencode

import jwt
import pytest
from django.core.cache import cache
from django.http import QueryDict

from surveys.prolific.signed_links import KEYS_ARE_FRESH, KeysUnreachableError, UnsignedLinkError, check_link
from tests.support.prolific import failure, person_id
from tests.surveys.prolific.fieldwork import PUBLIC_URL, Visitor

IDS = {"PROLIFIC_PID": person_id(1), "STUDY_ID": "57d1" * 6, "SESSION_ID": "5ab1" * 6}
ADDRESS = f"{PUBLIC_URL}/s/office/?{urlencode(IDS)}"


@pytest.fixture
def study(prolific_study):
    return prolific_study({"signed_links": True})


def check(study, token, **parameters):
    return check_link(study, QueryDict(urlencode(IDS | {"prolific_token": token} | parameters)))


def test_the_ids_come_from_the_token_and_other_parameters_stay(study, prolific):
    swapped = QueryDict(check(study, prolific.entry_token(ADDRESS, IDS), PROLIFIC_PID="edited", lang="de", cohort="uk"))
    assert swapped.dict() == IDS | {"lang": "de", "cohort": "uk", "signature": swapped["signature"]}
    assert check_link(study, swapped) is None


def test_our_signature_fits_no_other_person_or_study(study, prolific, prolific_study):
    swapped = check(study, prolific.entry_token(ADDRESS, IDS))
    for target, query in [(study, f"{swapped}&PROLIFIC_PID={person_id(2)}"), (prolific_study(slug="other"), swapped)]:
        with pytest.raises(UnsignedLinkError):
            check_link(target, QueryDict(query))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"age": 200}, "expired"),
        ({"signer": "someone else"}, "not signed by Prolific"),
        ({"key_id": "unknown", "signer": "key-1"}, "not signed by Prolific"),
        ({"iss": "https://elsewhere.example"}, "not signed by Prolific"),
        ({"aud": "https://elsewhere.example/s/office/"}, "another study"),
        ({"aud": f"{PUBLIC_URL}/s/other/"}, "another study"),
        ({"prolific": IDS | {"workspace_id": "f" * 24}}, "another Prolific workspace"),
        ({"prolific": "nobody"}, "who it is for"),
    ],
)
def test_a_token_that_does_not_fit_is_refused(study, prolific, changes, message):
    with pytest.raises(UnsignedLinkError, match=message):
        check(study, prolific.entry_token(ADDRESS, IDS, **changes))


def test_a_missing_or_unsigned_token_is_refused(study, prolific):
    claims = jwt.decode(prolific.entry_token(ADDRESS, IDS), options={"verify_signature": False})
    others = [jwt.encode(claims, key, name, {"kid": "key-1"}) for key, name in [(None, "none"), ("k" * 32, "HS256")]]
    for token in ["", "nonsense", "é.é.é", *others]:
        with pytest.raises(UnsignedLinkError):
            check(study, token, signature="é")


def test_keys_are_cached_and_a_new_one_is_fetched(study, prolific):
    check(study, prolific.entry_token(ADDRESS, IDS))
    cache.delete(KEYS_ARE_FRESH)
    check(study, prolific.entry_token(ADDRESS, IDS))
    assert len(prolific.requests) == 1
    prolific.key_ids = ["someone else"]
    assert check(study, prolific.entry_token(ADDRESS, IDS, key_id="someone else"))


def test_an_outage_is_not_taken_for_a_forgery(study, prolific):
    prolific.trouble("jwks", failure(503))
    with pytest.raises(KeysUnreachableError):
        check(study, prolific.entry_token(ADDRESS, IDS))
    assert check(study, prolific.entry_token(ADDRESS, IDS))


def test_a_signed_rater_takes_part_and_an_unsigned_one_cannot(study, prolific):
    assert not Visitor(study, urlencode(IDS)).page.has_form
    rater = Visitor(study, urlencode(IDS | {"prolific_token": prolific.entry_token(ADDRESS, IDS)}))
    assert "prolific_token" not in rater.url
    participant = rater.reload().finish().participant
    assert (participant.external_id, participant.outcome) == (person_id(1), "completed")
