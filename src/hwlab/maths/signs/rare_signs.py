"""Names for further signs of the maths font, from unicode-math, wasysym and other packages.

Each stands for its character, as if that had been typed. pdfLaTeX can set only those that have another name in
symbols.py or a definition in latex_preamble.py. The names are those of Günter Milde's table unimathsymbols.txt.
"""

import re
from functools import cache

from hwlab.maths.signs.alphabets import in_alphabet
from hwlab.maths.signs.symbols import GREEK, sign_table

RARE_SIGNS = sign_table("""
    ¢cent ¢mathcent £sterling µMicro µtcmu ÅAngstrom ÅAngstroem ðmatheth ƵZbar ΑupAlpha ΒupBeta ΕupEpsilon ΖupZeta
    ΗupEta ΙupIota ΚupKappa ΜupMu ΝupNu ΟupOmicron ΡupRho ΤupTau ΧupChi Ωtcohm οupomicron ϐupvarbeta ϐvarbeta ϘKoppa
    ϘQoppa ϘupoldKoppa ϙkoppa ϙqoppa ϙupoldkoppa ϚStigma ϚupStigma ϛstigma ϛupstigma ϜDigamma ϜupDigamma ϝupdigamma
    ϞupKoppa ϟupkoppa ϠSampi ϠupSampi ϡsampi ϡupsampi ϰupvarkappa ϴupvarTheta ϶upbackepsilon ―horizbar ‗twolowline
    •smblkcircle ‥enleadertwodots …unicodeellipsis ″second ‴third ‶backdprime ‷backtrprime ‸caretinsert ‼Exclam ⁀cat
    ⁀tieconcat ⁃hyphenbullet ⁄fracslash ⁇Question ⁐closure ⁗fourth ℇEuler ℇEulerconst ℎPlanckconst ℏHBar ℧Mho
    ℩turnediota ℼBbbpi ℽBbbgamma ℾBbbGamma ℿBbbPi ⅀Bbbsum ⅂sansLturned ⅃sansLmirrored ⅄Yup ⅅCapitalDifferentialD ⅅDD
    ⅅmitBbbD ⅆDifferentialD ⅆmitBbbd ⅇExponetialE ⅇee ⅇmitBbbe ⅈComplexI ⅈii ⅈmitBbbi ⅉComplexJ ⅉjj ⅉmitBbbj
    ⅊PropertyLine ⅋bindnasrepma ⅋upand →fun →tfun ↔rel ↜leftwavearrow ↝rightwavearrow ↟twoheaduparrow ↠surj ↠tsur
    ↡twoheaddownarrow ↣inj ↣tinj ↥MapsUp ↥mapsup ↧MapsDown ↧mapsdown ↨updownarrowbar ↯downzigzagarrow ↯lightning ↲Ldsh
    ↲dlsh ↳Rdsh ↳drsh ↴linefeed ↵carriagereturn ↸barovernorthwestarrow ↹barleftarrowrightarrowba ↺acwopencirclearrow
    ↺leftturn ↻cwopencirclearrow ↻rightturn ↾upharpoonrightup ↿upharpoonleftup ⇂upharpoonrightdown ⇃upharpoonleftdown
    ⇄rightleftarrow ⇅uparrowdownarrow ⇅updownarrows ⇋revequilibrium ⇌equilibrium ⇞nHuparrow ⇟nHdownarrow ⇠leftdasharrow
    ⇡updasharrow ⇢rightdasharrow ⇣downdasharrow ⇤LeftArrowBar ⇤barleftarrow ⇥RightArrowBar ⇥rightarrowbar
    ⇦leftwhitearrow ⇧upwhitearrow ⇨rightwhitearrow ⇩downwhitearrow ⇪whitearrowupfrombar ⇴circleonrightarrow
    ⇵downarrowuparrow ⇵downuparrows ⇶rightthreearrows ⇷nvleftarrow ⇸nvrightarrow ⇸pfun ⇹nvleftrightarrow ⇺nVleftarrow
    ⇻ffun ⇻nVrightarrow ⇼nVleftrightarrow ⇽leftarrowtriangle ⇾rightarrowtriangle ⇿leftrightarrowtriangle ∂partialup
    ∃exi ∄nexi ∊smallin ∌nni ∌notowner ∌notowns ∍smallni −minus ∕divslash ∘vysmwhtcircle ∙vysmblkcircle ∛cuberoot
    ∜fourthroot ∟rightangle ∯dbloint ∱intclockwise ∲clockoint ∲varointclockwise ∳cntclockoint ∳ointctrclockwise
    ∴wasytherefore ∶mathratio ∷Colon ∷Proportion ∸dotminus ∹dashcolon ∺dotsminusdots ∻kernelcontraction ∾invlazys ∿AC
    ∿sinewave ≄nsime ≆simneqq ≋approxident ≌backcong ≐dotequal ≔SetDelayed ≘arceq ≙corresponds ≙sdef ≚veeeq ≛stareq
    ≜varsdef ≞measeq ≣Equiv ≭notasymp ≲LessTilde ≲apprle ≳GreaterTilde ≳apprge ≴NotLessTilde ≵NotGreaterTilde
    ≷GreaterLess ≸nlessgtr ≹NotGreaterLess ≹ngtrless ≼PrecedesSlantEqual ≽SucceedsSlantEqual ≾PrecedesTilde
    ≿SucceedsTilde ⊌cupleftarrow ⊍cupdot ⊎buni ⊜circledequal ⊦assert ⊰prurel ⊱scurel ⊶multimapdotbothA ⊶origof ⊷imageof
    ⊷multimapdotbothB ⊹hermitmatrix ⊽barvee ⊾measuredrightangle ⊿varlrtriangle ⋂dint ⋃duni ⋄smwhtdiamond ⋈lrtimes
    ⋕equalparallel ⋕hash ⋜eqless ⋝eqgtr ⋠npreccurlyeq ⋡nsucccurlyeq ⋤sqsubsetneq ⋥sqsupsetneq ⋪NotLeftTriangle
    ⋫NotRightTriangle ⋬nunlhd ⋭nunrhd ⋯unicodecdots ⋰adots ⋰iddots ⋲disin ⋳varisins ⋴isins ⋵isindot ⋶barin ⋶varisinobar
    ⋷isinobar ⋸isinvb ⋹isinE ⋺nisd ⋻varnis ⋼nis ⋽varniobar ⋾niobar ⋿bagmember ⌂house ⌅varbarwedge ⌆vardoublebarwedge
    ⌐invneg ⌐invnot ⌑sqlozenge ⌑wasylozenge ⌒profline ⌓profsurf ⌗viewdata ⌙turnednot ⌠inttop ⌡intbottom
    ⌬varhexagonlrbonds ⌲conictaper ⌶topbot ⌹APLinv ⌽obar ⌿APLnotslash ⌿notslash ⍀APLnotbackslash ⍀notbackslash
    ⍇APLleftarrowbox ⍈APLrightarrowbox ⍉invdiameter ⍐APLuparrowbox ⍓APLboxupcaret ⍗APLdownarrowbox ⍝APLcomment
    ⍞APLinput ⍟APLlog ⍰APLboxquestion ⍼rangledownzigzagarrow ⎔hexagon ⎛lparenuend ⎜lparenextender ⎝lparenlend
    ⎞rparenuend ⎟rparenextender ⎠rparenlend ⎡lbrackuend ⎢lbrackextender ⎣lbracklend ⎤rbrackuend ⎥rbrackextender
    ⎦rbracklend ⎧lbraceuend ⎨lbracemid ⎩lbracelend ⎪vbraceextender ⎫rbraceuend ⎬rbracemid ⎭rbracelend ⎮intextender
    ⎯harrowextender ⎲sumtop ⎳sumbottom ⎶bbrktbrk ⎷sqrtbottom ⎸lvboxline ⎹rvboxline ⏎varcarriagereturn ⏠obrbrak ⏡ubrbrak
    ⏢trapezium ⏣benzenr ⏤strns ⏥fltns ⏦accurrent ⏧elinters ┆bdtriplevdash ▀blockuphalf ▄blocklowhalf █blockfull
    ▌blocklefthalf ▐blockrighthalf ░blockqtrshaded ▒blockhalfshaded ▓blockthreeqtrshaded ■mdlgblksquare □mdlgwhtsquare
    ▢squoval ▣blackinwhitesquare ▤squarehfill ▥squarevfill ▦squarehvfill ▧squarenwsefill ▨squareneswfill
    ▩squarecrossfill ▪smblksquare ▫smwhtsquare ▬hrectangleblack ▭hrectangle ▮vrectangleblack ▯vrectangle
    ▰parallelogramblack ▱parallelogram ▲bigblacktriangleup ▴blacktriangleup ▵smalltriangleup ▶RHD ▷RightTriangle ▷rres
    ▸smallblacktriangleright ▹smalltriangleright ►blackpointerright ▻whitepointerright ▼bigblacktriangledown
    ▿smalltriangledown ◀LHD ◁LeftTriangle ◁dres ◂smallblacktriangleleft ◃smalltriangleleft ◄blackpointerleft
    ◅whitepointerleft ◆Diamondblack ◆mdlgblkdiamond ◇mdlgwhtdiamond ◈blackinwhitediamond ◉fisheye ◊mdlgwhtlozenge
    ○Circle ○mdlgwhtcircle ◌dottedcircle ◍circlevertfill ◎bullseye ●CIRCLE ●mdlgblkcircle ◐LEFTcircle
    ◐circlelefthalfblack ◑RIGHTcircle ◑circlerighthalfblack ◒circlebottomhalfblack ◓circletophalfblack
    ◔circleurquadblack ◕blackcircleulquadwhite ◖LEFTCIRCLE ◖blacklefthalfcircle ◗RIGHTCIRCLE ◗blackrighthalfcircle
    ◘inversebullet ◙inversewhitecircle ◚invwhiteupperhalfcircle ◛invwhitelowerhalfcircle ◜ularc ◝urarc ◞lrarc ◟llarc
    ◠topsemicircle ◡botsemicircle ◢lrblacktriangle ◣llblacktriangle ◤ulblacktriangle ◥urblacktriangle ◦smwhtcircle
    ◧squareleftblack ◨squarerightblack ◩squareulblack ◪squarelrblack ◫boxbar ◬trianglecdot ◭triangleleftblack
    ◮trianglerightblack ◯lgwhtcircle ◰squareulquad ◱squarellquad ◲squarelrquad ◳squareurquad ◴circleulquad
    ◵circlellquad ◶circlelrquad ◷circleurquad ◸ultriangle ◹urtriangle ◺lltriangle ◻mdwhtsquare ◼mdblksquare
    ◽mdsmwhtsquare ◾mdsmblksquare ◿lrtriangle ☆bigwhitestar ☉Sun ☉astrosun ☐Square ☑CheckedBox ☒XBox ☕steaming
    ☞pointright ☠skull ☡danger ☢radiation ☣biohazard ☯yinyang ☹frownie ☹sadface ☺smileface ☺smiley ☻blacksmiley
    ☻invsmileface ☼sun ☽rightmoon ☾leftmoon ☿Mercury ☿mercury ♀Venus ♀female ♀girl ♁earth ♁varEarth ♂Mars ♂boy ♂male
    ♃Jupiter ♃jupiter ♄Saturn ♄saturn ♅Uranus ♅uranus ♆Neptune ♆neptune ♇Pluto ♇pluto ♈Aries ♈aries ♉Taurus ♉taurus
    ♊Gemini ♊gemini ♋cancer ♌Leo ♌leo ♍virgo ♎Libra ♎libra ♏Scorpio ♏scorpio ♐sagittarius
    ♑capricornus ♒aquarius
    ♓pisces ♤varspade ♤varspadesuit ♥varheart ♥varheartsuit ♦vardiamond ♦vardiamondsuit ♧varclub ♧varclubsuit
    ♩quarternote ♪eighthnote ♫twonotes ♬sixteenthnote ♻recycle ♾acidfree ⚀dicei ⚁diceii ⚂diceiii ⚃diceiv ⚄dicev ⚅dicevi
    ⚆circledrightdot ⚇circledtwodots ⚈blackcircledrightdot ⚉blackcircledtwodots ⚓anchor ⚔swords ⚠warning ⚥Hermaphrodite
    ⚪mdwhtcircle ⚪medcirc ⚫mdblkcircle ⚫medbullet ⚬mdsmwhtcircle ⚲neuter ✓ballotcheck ✪circledstar ✶varstar
    ✽dingasterisk ❲lbrbrak ❳rbrbrak ➛draftingarrow ⟀threedangle ⟁whiteinwhitetriangle ⟃subsetcirc ⟄supsetcirc ⟅Lbag
    ⟅lbag ⟆Rbag ⟆rbag ⟇veedot ⟈bsolhsub ⟉suphsol ⟌longdivision ⟐Diamonddot ⟐diamondcdot ⟑wedgedot ⟒upin ⟓pullback
    ⟔pushout ⟕leftouterjoin ⟖rightouterjoin ⟗fullouterjoin ⟘bigbot ⟙bigtop ⟚DashVDash ⟛dashVdash ⟜multimapinv
    ⟝vlongdash ⟞longdashv ⟟cirbot ⟠lozengeminus ⟡concavediamond ⟢concavediamondtickleft ⟣concavediamondtickright
    ⟤whitesquaretickleft ⟥whitesquaretickright ⟦Lbrack ⟧Rbrack ⟪lAngle ⟪llangle ⟫rAngle ⟫rrangle ⟬Lbrbrak ⟭Rbrbrak
    ⟰UUparrow ⟱DDownarrow ⟲acwgapcirclearrow ⟳cwgapcirclearrow ⟴rightarrowonoplus ⟻longmapsfrom ⟽Longmappedfrom
    ⟽Longmapsfrom ⟿longrightsquigarrow ⤀nvtwoheadrightarrow ⤀psur ⤀psurj ⤁nVtwoheadrightarrow ⤂nvLeftarrow
    ⤃nvRightarrow ⤄nvLeftrightarrow ⤅twoheadmapsto ⤆Mappedfrom ⤆Mapsfrom ⤈downarrowbarred ⤉uparrowbarred ⤊Uuparrow
    ⤋Ddownarrow ⤌leftbkarrow ⤍rightbkarrow ⤎leftdbkarrow ⤏dbkarow ⤐drbkarow ⤑rightdotarrow ⤒UpArrowBar ⤒baruparrow
    ⤓DownArrowBar ⤓downarrowbar ⤔nvrightarrowtail ⤔pinj ⤕finj ⤕nVrightarrowtail ⤖bij ⤖twoheadrightarrowtail
    ⤗nvtwoheadrightarrowtail ⤘nVtwoheadrightarrowtail ⤙lefttail ⤚righttail ⤛leftdbltail ⤜rightdbltail ⤝diamondleftarrow
    ⤞rightarrowdiamond ⤟diamondleftarrowbar ⤠barrightarrowdiamond ⤡nwsearrow ⤢neswarrow ⤣hknwarrow ⤤hknearrow ⤥hksearow
    ⤦hkswarow ⤧tona ⤨toea ⤩tosa ⤪towa ⤫rdiagovfdiag ⤬fdiagovrdiag ⤭seovnearrow ⤮neovsearrow ⤯fdiagovnearrow
    ⤰rdiagovsearrow ⤱neovnwarrow ⤲nwovnearrow ⤳rightcurvedarrow ⤴uprightcurvearrow ⤵downrightcurvedarrow
    ⤶leftdowncurvedarrow ⤷rightdowncurvedarrow ⤸cwrightarcarrow ⤹acwleftarcarrow ⤺acwoverarcarrow ⤻acwunderarcarrow
    ⤼curvearrowrightminus ⤽curvearrowleftplus ⤾cwundercurvearrow ⤿ccwundercurvearrow ⥀acwcirclearrow ⥁cwcirclearrow
    ⥂rightarrowshortleftarrow ⥃leftarrowshortrightarrow ⥄shortrightarrowleftarrow ⥅rightarrowplus ⥆leftarrowplus
    ⥇rightarrowx ⥈leftrightarrowcircle ⥉twoheaduparrowcircle ⥊leftrightharpoon ⥊leftrightharpoonupdown
    ⥋leftrightharpoondownup ⥋rightleftharpoon ⥌updownharpoonrightleft ⥍updownharpoonleftright ⥎leftrightharpoonup
    ⥎leftrightharpoonupup ⥏rightupdownharpoon ⥏updownharpoonrightright ⥐leftrightharpoondown ⥐leftrightharpoondowndown
    ⥑leftupdownharpoon ⥑updownharpoonleftleft ⥒LeftVectorBar ⥒barleftharpoonup ⥓RightVectorBar ⥓rightharpoonupbar
    ⥔RightUpVectorBar ⥔barupharpoonright ⥕RightDownVectorBar ⥕downharpoonrightbar ⥖DownLeftVectorBar
    ⥖barleftharpoondown ⥗DownRightVectorBar ⥗rightharpoondownbar ⥘LeftUpVectorBar ⥘barupharpoonleft ⥙LeftDownVectorBar
    ⥙downharpoonleftbar ⥚LeftTeeVector ⥚leftharpoonupbar ⥛RightTeeVector ⥛barrightharpoonup ⥜RightUpTeeVector
    ⥜upharpoonrightbar ⥝RightDownTeeVector ⥝bardownharpoonright ⥞DownLeftTeeVector ⥞leftharpoondownbar
    ⥟DownRightTeeVector ⥟barrightharpoondown ⥠LeftUpTeeVector ⥠upharpoonleftbar ⥡LeftDownTeeVector ⥡bardownharpoonleft
    ⥢leftharpoonsupdown ⥢leftleftharpoons ⥣upharpoonsleftright ⥣upupharpoons ⥤rightharpoonsupdown ⥤rightrightharpoons
    ⥥downdownharpoons ⥥downharpoonsleftright ⥦leftrightharpoonsup ⥧leftrightharpoonsdown ⥨rightleftharpoonsup
    ⥩rightleftharpoonsdown ⥪leftbarharpoon ⥪leftharpoonupdash ⥫barleftharpoon ⥫dashleftharpoondown ⥬rightbarharpoon
    ⥬rightharpoonupdash ⥭barrightharpoon ⥭dashrightharpoondown ⥮updownharpoons ⥮updownharpoonsleftright ⥮upequilibrium
    ⥯downupharpoons ⥯downupharpoonsleftright ⥯uprevequilibrium ⥰rightimply ⥱equalrightarrow ⥲similarrightarrow
    ⥳leftarrowsimilar ⥴rightarrowsimilar ⥵rightarrowapprox ⥶ltlarr ⥷leftarrowless ⥸gtrarr ⥹subrarr ⥺leftarrowsubset
    ⥻suplarr ⥼leftfishtail ⥼strictfi ⥽rightfishtail ⥽strictif ⥾upfishtail ⥿downfishtail ⦀VERT ⦀Vvert ⦁mdsmblkcircle
    ⦁spot ⦂typecolon ⦃lBrace ⦄rBrace ⦅Lparen ⦅lParen ⦆Rparen ⦆rParen ⦇limg ⦇llparenthesis ⦈rimg ⦈rrparenthesis ⦉lblot
    ⦊rblot ⦋lbrackubar ⦌rbrackubar ⦍lbrackultick ⦎rbracklrtick ⦏lbracklltick ⦐rbrackurtick ⦑langledot ⦒rangledot
    ⦓lparenless ⦔rparengtr ⦕Lparengtr ⦖Rparenless ⦗lblkbrbrak ⦘rblkbrbrak ⦙fourvdots ⦚vzigzag ⦛measuredangleleft
    ⦜rightanglesqr ⦝rightanglemdot ⦞angles ⦟angdnr ⦠gtlpar ⦡sphericalangleup ⦢turnangle ⦣revangle ⦤angleubar
    ⦥revangleubar ⦦wideangledown ⦧wideangleup ⦨measanglerutone ⦩measanglelutonw ⦪measanglerdtose ⦫measangleldtosw
    ⦬measangleurtone ⦭measangleultonw ⦮measangledrtose ⦯measangledltosw ⦰revemptyset ⦱emptysetobar ⦲emptysetocirc
    ⦳emptysetoarr ⦴emptysetoarrl ⦵circlehbar ⦶circledvert ⦷circledparallel ⦸circledbslash ⦸obslash ⦹operp ⦺obot
    ⦻olcross ⦼odotslashdot ⦽uparrowoncircle ⦾circledwhitebullet ⦿circledbullet ⧀circledless ⧀olessthan ⧁circledgtr
    ⧁ogreaterthan ⧂cirscir ⧃cirE ⧄boxdiag ⧇boxcircle ⧈boxbox ⧉boxonbox ⧊triangleodot ⧋triangleubar ⧌triangles
    ⧍triangleserifs ⧎rtriltri ⧏LeftTriangleBar ⧏ltrivb ⧐RightTriangleBar ⧐vbrtri ⧑lfbowtie ⧒rfbowtie ⧓fbowtie ⧔lftimes
    ⧕rftimes ⧖hourglass ⧗blackhourglass ⧘lvzigzag ⧙rvzigzag ⧚Lvzigzag ⧛Rvzigzag ⧜iinfin ⧝tieinfty ⧞nvinfty ⧟dualmap
    ⧟multimapboth ⧠laplac ⧡lrtriangleeq ⧢shuffle ⧣eparsl ⧤smeparsl ⧥eqvparsl ⧦gleichstark ⧧thermod
    ⧨downtriangleleftblack ⧩downtrianglerightblack ⧪blackdiamonddownarrow ⧫mdlgblklozenge ⧬circledownarrow
    ⧭blackcircledownarrow ⧮errbarsquare ⧯errbarblacksquare ⧰errbardiamond ⧱errbarblackdiamond ⧲errbarcircle
    ⧳errbarblackcircle ⧴ruledelayed ⧶dsol ⧷rsolbar ⧸xsol ⧹hide ⧹xbsol ⧹zhide ⧺doubleplus ⧻tripleplus ⧼lcurvyangle
    ⧽rcurvyangle ⧾tplus ⧿tminus ⨃bigcupdot ⨇conjquant ⨈disjquant ⨉varprod ⨊modtwosum ⨋sumint ⨍intbar ⨎intBar ⨐cirfnint
    ⨑awint ⨒rppolint ⨓scpolint ⨔npolint ⨕pointint ⨖sqint ⨖sqrint ⨗intlarhk ⨘intx ⨙intcap ⨚intcup ⨛upint ⨜lowint
    ⨞bigtriangleleft ⨟fatsemi ⨟semi ⨟zcmp ⨠zpipe ⨡project ⨡zproject ⨢ringplus ⨣plushat ⨤simplus ⨥plusdot ⨦plussim
    ⨧plussubtwo ⨨plustrif ⨩commaminus ⨪minusdot ⨫minusfdots ⨬minusrdots ⨭opluslhrim ⨮oplusrhrim ⨯vectimes ⨰dottimes
    ⨱timesbar ⨲btimes ⨳smashtimes ⨴otimeslhrim ⨵otimesrhrim ⨶otimeshat ⨷Otimes ⨸odiv ⨹triangleplus ⨺triangleminus
    ⨻triangletimes ⨼intprod ⨽intprodr ⨾comp ⨾fcmp ⩀capdot ⩁uminus ⩂barcup ⩃barcap ⩄capwedge ⩅cupvee ⩆cupovercap
    ⩇capovercup ⩈cupbarcap ⩉capbarcup ⩊twocups ⩋twocaps ⩌closedvarcup ⩍closedvarcap ⩎Sqcap ⩏Sqcup
    ⩐closedvarcupsmashprod ⩑wedgeodot ⩒veeodot ⩓Wedge ⩔Vee ⩕wedgeonwedge ⩖veeonvee ⩗bigslopedvee ⩘bigslopedwedge
    ⩙veeonwedge ⩚wedgemidvert ⩛veemidvert ⩜midbarwedge ⩝midbarvee ⩟wedgebar ⩠wedgedoublebar ⩡varveebar ⩢doublebarvee
    ⩣veedoublebar ⩤dsub ⩤ndres ⩥nrres ⩥rsub ⩦eqdot ⩧dotequiv ⩨equivVert ⩩equivVvert ⩪dotsim ⩫simrdots ⩬simminussim
    ⩭congdot ⩮asteq ⩯hatapprox ⩰approxeqq ⩱eqqplus ⩲pluseqq ⩳eqqsim ⩵Equal ⩵eqeq ⩶Same ⩶eqeqeq ⩷ddotseq ⩸equivDD ⩹ltcir
    ⩺gtcir ⩻ltquest ⩼gtquest ⩿lesdot ⪀gesdot ⪁lesdoto ⪂gesdoto ⪃lesdotor ⪄gesdotol ⪍lsime ⪎gsime ⪏lsimg ⪐gsiml ⪑lgE
    ⪒glE ⪓lesges ⪔gesles ⪗elsdot ⪘egsdot ⪙eqqless ⪚eqqgtr ⪛eqqslantless ⪜eqqslantgtr ⪝simless ⪞simgtr ⪟simlE ⪠simgE ⪡Lt
    ⪡NestedLessLess ⪢Gt ⪢NestedGreaterGreater ⪣partialmeetcontraction ⪤glj ⪥gla ⪦leftslice ⪦ltcc ⪧gtcc ⪧rightslice
    ⪨lescc ⪩gescc ⪪smt ⪫lat ⪬smte ⪭late ⪮bumpeqq ⪱precneq ⪲succneq ⪻Prec ⪻llcurly ⪼Succ ⪼ggcurly ⪽subsetdot ⪾supsetdot
    ⪿subsetplus ⫀supsetplus ⫁submult ⫂supmult ⫃subedot ⫄supedot ⫇subsim ⫈supsim ⫉subsetapprox ⫊supsetapprox ⫍lsqhook
    ⫎rsqhook ⫏csub ⫐csup ⫑csube ⫒csupe ⫓subsup ⫔supsub ⫕subsub ⫖supsup ⫗suphsub ⫘supdsub ⫙forkv ⫚topfork ⫛mlcp ⫝̸forks
    ⫝forksnot ⫞shortlefttack ⫟shortdowntack ⫠shortuptack ⫡perps ⫢vDdash ⫣dashV ⫤Dashv ⫥DashV ⫦varVdash ⫧Barv ⫨vBar
    ⫩vBarv ⫪Top ⫪barV ⫬Not ⫭bNot ⫮revnmid ⫯cirmid ⫰midcir ⫱topcir ⫲nhpar ⫳parsim ⫴interleave ⫵nhVvert ⫶threedotcolon
    ⫷lllnest ⫸gggnest ⫹leqqslant ⫺geqqslant ⫻trslash ⫼biginterleave ⫽sslash ⫽varparallel ⫾talloblong ⫿bigtalloblong
    ⬒squaretopblack ⬓squarebotblack ⬔squareurblack ⬕squarellblack ⬖diamondleftblack ⬗diamondrightblack ⬘diamondtopblack
    ⬙diamondbotblack ⬚dottedsquare ⬛lgblksquare ⬜lgwhtsquare ⬝vysmblksquare ⬞vysmwhtsquare ⬟pentagonblack ⬠pentagon
    ⬡varhexagon ⬢varhexagonblack ⬣hexagonblack ⬤lgblkcircle ⬥mdblkdiamond ⬦mdwhtdiamond ⬧mdblklozenge ⬨mdwhtlozenge
    ⬩smblkdiamond ⬪smblklozenge ⬫smwhtlozenge ⬬blkhorzoval ⬭whthorzoval ⬮blkvertoval ⬯whtvertoval ⬰circleonleftarrow
    ⬱leftthreearrows ⬲leftarrowonoplus ⬳longleftsquigarrow ⬴nvtwoheadleftarrow ⬵nVtwoheadleftarrow ⬶twoheadmapsfrom
    ⬷twoheadleftdbkarrow ⬸leftdotarrow ⬹nvleftarrowtail ⬺nVleftarrowtail ⬻twoheadleftarrowtail ⬼nvtwoheadleftarrowtail
    ⬽nVtwoheadleftarrowtail ⬾leftarrowx ⬿leftcurvedarrow ⭀equalleftarrow ⭁bsimilarleftarrow ⭂leftarrowbackapprox
    ⭃rightarrowgtr ⭄rightarrowsupset ⭅LLeftarrow ⭆RRightarrow ⭇bsimilarrightarrow ⭈rightarrowbackapprox
    ⭉similarleftarrow ⭊leftarrowapprox ⭋leftarrowbsimilar ⭌rightarrowbsimilar ⭐medwhitestar ⭑medblackstar ⭒smwhitestar
    ⭓rightpentagonblack ⭔rightpentagon 〒postalmark 〰hzigzag
    𝟊mbfDigamma
""")

# A styled letter is named by its alphabet and then by itself, as in \mbfx or \mitalpha.
_ALPHABETS = {
    "mbfitsans": "SANS-SERIF BOLD ITALIC",
    "mbfsans": "SANS-SERIF BOLD",
    "mitsans": "SANS-SERIF ITALIC",
    "msans": "SANS-SERIF",
    "mbfscr": "BOLD SCRIPT",
    "mscr": "SCRIPT",
    "mbffrak": "BOLD FRAKTUR",
    "mfrak": "FRAKTUR",
    "mbfit": "BOLD ITALIC",
    "mbf": "BOLD",
    "mit": "ITALIC",
    "mtt": "MONOSPACE",
    "Bbb": "DOUBLE-STRUCK",
}
_LETTERS = {
    **GREEK,
    **sign_table("""
        ΑAlpha ΒBeta ΕEpsilon ΖZeta ΗEta ΙIota ΚKappa ΜMu ΝNu ΟOmicron ΡRho ΤTau ΧChi οomicron εepsilon ϵvarepsilon
        ϴvarTheta ϝdigamma ∇nabla ∂partial 0zero 1one 2two 3three 4four 5five 6six 7seven 8eight 9nine
    """),
}
_STYLED = re.compile(rf"\\({'|'.join(_ALPHABETS)})([a-zA-Z]|{'|'.join(name[1:] for name in _LETTERS)})")


@cache
def rare_sign(command: str) -> str | None:
    if command in RARE_SIGNS:
        return RARE_SIGNS[command]
    if styled := _STYLED.fullmatch(command):
        letter = _LETTERS.get("\\" + styled[2], styled[2])
        return in_alphabet(letter, _ALPHABETS[styled[1]])
    return None
