// The features, the basis T1..T10 of Pope (1975), and a sum of that basis with expressions as coefficients.

#ifndef closure_tensorSeries_H
#define closure_tensorSeries_H

#include "expression.H"
#include "dictionary.H"
#include "symmTensorField.H"
#include "tensorField.H"

namespace Foam
{

// The mean flow and its turbulence, cell by cell.
struct localFlow
{
    const tensorField& gradU;
    const scalarField& k;
    const scalarField& omega;
    const scalarField& nut;
    const scalarField& nu;
    const scalarField& d;

    // A_ij = dU_i/dx_j is the transpose of OpenFOAM's grad(U), hence the sign of w.
    tensor s(label i) const { return tensor(symm(gradU[i]))/omega[i]; }
    tensor w(label i) const { return -skew(gradU[i])/omega[i]; }

    static closure::Names featureNames()
    {
        return {"I1", "I2", "I3", "I4", "I5", "Rey", "Rnu", "Rlim", "Rt", "Rw", "Rl", "Rs"};
    }

    // The n-th of featureNames().
    scalar feature(std::size_t n, label i) const
    {
        switch (n)
        {
            case 0: return tr(s(i) & s(i));
            case 1: return tr(w(i) & w(i));
            case 2: return tr(s(i) & s(i) & s(i));
            case 3: return tr(w(i) & w(i) & s(i));
            case 4: return tr(w(i) & w(i) & s(i) & s(i));
            case 5: return min(sqrt(k[i])*d[i]/(50*nu[i]), scalar(2));
            case 6: return nut[i]/(nut[i] + nu[i]);
            case 7: return closure::divide(nut[i]*omega[i], k[i]);
            case 8: return min(k[i]/(20*nu[i]*omega[i]), scalar(1));
            case 9: return min(omega[i]*sqr(d[i])/(omega[i]*sqr(d[i]) + 100*nu[i]), scalar(0.85));
            case 10: return closure::divide(sqrt(k[i]), sqrt(k[i]) + 0.25*omega[i]*d[i]);
            default: return min(feature(7, i)*sqrt(2*feature(0, i))/0.31, scalar(1.2));
        }
    }

    // T_n. As s is symmetric and w skew, each of Pope's pairs of products is a product plus its transpose.
    symmTensor basis(label n, label i) const
    {
        const tensor s = this->s(i), w = this->w(i);
        switch (n)
        {
            case 1: return symm(s);
            case 2: return twoSymm(s & w);
            case 3: return dev(symm(s & s));
            case 4: return dev(symm(w & w));
            case 5: return twoSymm(w & s & s);
            case 6: return dev(twoSymm(w & w & s));
            case 7: return twoSymm(w & s & w & w);
            case 8: return twoSymm(s & w & s & s);
            case 9: return dev(twoSymm(w & w & s & s));
            default: return twoSymm(w & s & s & w & w);
        }
    }
};


// sum_n c_n(features) T_n, from entries such as:  T2 "-2 + 3*I1";
class tensorSeries
{
    std::vector<std::pair<label, closure::Expression>> terms_;

public:

    explicit tensorSeries(const dictionary& dict)
    {
        const wordList names({"T1", "T2", "T3", "T4", "T5", "T6", "T7", "T8", "T9", "T10"});
        for (const word& name : dict.toc())
        {
            const label n = names.find(name) + 1;
            if (!n)
            {
                FatalIOErrorInFunction(dict)
                    << "Unknown tensor " << name << ": use T1 to T10" << exit(FatalIOError);
            }
            try
            {
                const string text = dict.get<string>(name);
                terms_.emplace_back(n, closure::Expression(text, localFlow::featureNames()));
            }
            catch (const std::invalid_argument& error)
            {
                FatalIOErrorInFunction(dict)
                    << "In the coefficient of " << name << ": " << error.what() << exit(FatalIOError);
            }
        }
    }

    symmTensorField operator()(const localFlow& flow) const
    {
        symmTensorField sum(flow.k.size(), Zero);
        std::vector<closure::Column> features(localFlow::featureNames().size());
        for (const auto& term : terms_)
        {
            for (std::size_t n = 0; n < features.size(); ++n)
            {
                if (features[n].empty() && term.second.uses(n))
                {
                    features[n].resize(sum.size());
                    forAll(sum, i) features[n][i] = flow.feature(n, i);
                }
            }
            const closure::Column coefficient = term.second(features, sum.size());
            forAll(sum, i) sum[i] += coefficient[i]*flow.basis(term.first, i);
        }
        return sum;
    }
};

} // namespace Foam

#endif
