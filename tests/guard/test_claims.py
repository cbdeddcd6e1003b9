import pytest

from scibrief.guard.claims import Claims


@pytest.mark.parametrize(
    ("abstract", "blurb", "flags"),
    [
        ("Tin does not passivate the surface.", "Tin passivates the surface.", {"dropped_negation"}),
        ("No loss of activity was seen.", "Loss of activity was seen.", {"dropped_negation"}),
        ("The drug may slow tumour growth.", "The drug slows tumour growth.", {"dropped_hedge"}),
        ("Data suggest that strain drives the change.", "Strain drives the change.", {"dropped_hedge"}),
        ("Tin does not passivate the surface.", "Tin fails to passivate the surface.", set()),
        ("The coupling runs without a metal.", "The coupling is metal-free.", set()),
        ("The drug may slow tumour growth.", "The drug could slow tumour growth.", set()),
        ("The film conducts well, but does not bend.", "The film conducts well.", set()),
        ("The film not only conducts heat but bends.", "The film conducts heat.", set()),
        ("Old films do not bend. Our thin films bend easily.", "Thin films bend easily.", set()),
        ("NO binds the receptor.", "A gas binds the receptor.", set()),
    ],
)
def test_flags(abstract, blurb, flags):
    assert Claims(abstract).dropped(blurb) == flags
